package wire

import "spawner/domain"

// BatchLimit is how many reports of one message a controller looks at.
const BatchLimit = 256

// StreamReport is one line of a message that a server sends on its stream.
type StreamReport struct {
	GameEvent
	// Request and Retry stand for the headers [HeaderRequest] and [HeaderRetry].
	Request domain.RequestID `json:"requestId,omitempty"`
	Retry   bool             `json:"retry,omitempty"`
	// Age stands for [HeaderAge].
	Age uint32 `json:"age,omitempty"`
}

// StreamMessage is what a controller sends on a server's stream. One of its fields is set.
type StreamMessage struct {
	Answers    []Answer           `json:"answers,omitempty" doc:"For the server's last message, in order. A report that gets 503, or no answer, must be sent again."`
	Assignment *domain.Assignment `json:"assignment,omitempty" doc:"Sent when the stream opens and after changes, once players are on their way."`
}

// Answer is what POST /instances/{instanceId}/events would have replied to a [StreamReport].
type Answer struct {
	Status  int       `json:"status"`
	Code    ErrorCode `json:"error,omitempty"`
	Message string    `json:"message,omitempty"`
}
