package domain

import "encoding/json"

// Answer is what a request that changed nothing was told.
type Answer struct {
	Refusal *Refusal        `json:"refusal,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
}

// RequestAnswered gives a receipt to a retried request that changed nothing. An earlier
// attempt may still be on its way, and must not take effect after its sender has moved on.
type RequestAnswered struct {
	Answer
}

// Type implements [Fact].
func (*RequestAnswered) Type() EventType { return "request.answered" }

func (*RequestAnswered) apply(*State) {}

// keepAnswer records the answer to a retry that changed nothing. An invalid request needs no record: no attempt of it
// can ever take effect.
func keepAnswer[R any](s *step, result R, err error) {
	refusal, refused := err.(*Refusal) //nolint:errorlint // rules never wrap one
	if !refused {
		encoded, _ := json.Marshal(result) // results hold nothing that can fail
		s.emit(&RequestAnswered{Answer{Result: encoded}})
	} else if refusal.Kind != Invalid {
		s.emit(&RequestAnswered{Answer{Refusal: refusal}})
	}
}

// answerAgain gives a repeated request the answer that its receipt records.
func answerAgain[R any](s *step, command Command[R], receipt Receipt) (result R, _ error) {
	switch answer := receipt.Answer; {
	case answer == nil:
		if command, ok := command.(repeatable[R]); ok {
			result = command.repeat(s, receipt)
		}
	case answer.Refusal != nil:
		return result, answer.Refusal
	default:
		_ = json.Unmarshal(answer.Result, &result) // the fingerprint covers the type that it was encoded from
	}
	return result, nil
}
