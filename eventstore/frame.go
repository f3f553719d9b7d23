package eventstore

import (
	"encoding/binary"
	"errors"

	"spawner/domain"
)

const (
	frameNumbers = 6
	frameTexts   = 4
	lengthSize   = 4
)

var errShortFrame = errors.New("the frame ends too soon")

// appendContent writes what a hash covers. It gives each text its length, so that no two records are the same bytes.
func (r *Record) appendContent(content []byte) []byte {
	endsStep := int64(0)
	if r.EndsStep {
		endsStep = 1
	}
	numbers := [frameNumbers]int64{int64(r.Position), int64(r.Time), int64(r.Version), int64(r.Fingerprint), int64(r.Cause), endsStep}
	for _, number := range numbers {
		content = binary.BigEndian.AppendUint64(content, uint64(number))
	}
	for _, text := range [frameTexts]string{string(r.Type), string(r.Actor), string(r.Request), r.Concerns} {
		content = append(binary.BigEndian.AppendUint32(content, uint32(len(text))), text...)
	}
	return append(content, r.Body...)
}

// appendFrame writes the form in which a record is relayed: the length of the rest, its hash, and its content.
func (r *Record) appendFrame(message []byte) []byte {
	start := len(message) + lengthSize
	message = r.appendContent(append(binary.BigEndian.AppendUint32(message, 0), r.Hash[:]...))
	binary.BigEndian.PutUint32(message[start-lengthSize:], uint32(len(message)-start))
	return message
}

// parseFrames returns records whose bodies are parts of the message.
func parseFrames(message []byte) (records []Record, _ error) {
	for len(message) > 0 {
		frame, rest, whole := cutSized(message)
		if !whole {
			return nil, errShortFrame
		}
		record, err := parseFrame(frame)
		if err != nil {
			return nil, err
		}
		records, message = append(records, record), rest
	}
	return records, nil
}

// skipFrames drops the records up to a position from the front of a message. It leaves a bad frame for [parseFrames].
func skipFrames(message []byte, upTo domain.Position) []byte {
	const positionAt = len(Hash{})
	for {
		frame, rest, _ := cutSized(message)
		if len(frame) < positionAt+8 || binary.BigEndian.Uint64(frame[positionAt:]) > uint64(upTo) {
			return message
		}
		message = rest
	}
}

// cutSized takes from the front what is preceded by its length.
func cutSized(data []byte) (part, rest []byte, whole bool) {
	if len(data) < lengthSize || uint64(len(data)-lengthSize) < uint64(binary.BigEndian.Uint32(data)) {
		return nil, nil, false
	}
	end := lengthSize + int(binary.BigEndian.Uint32(data))
	return data[lengthSize:end:end], data[end:], true
}

func parseFrame(frame []byte) (Record, error) {
	const hashSize, headSize = len(Hash{}), len(Hash{}) + 8*frameNumbers
	if len(frame) < headSize {
		return Record{}, errShortFrame
	}
	number := func(n int) int64 { return int64(binary.BigEndian.Uint64(frame[hashSize+8*n:])) }
	var texts [frameTexts]string
	rest := frame[headSize:]
	for n := range texts {
		text, after, whole := cutSized(rest)
		if !whole {
			return Record{}, errShortFrame
		}
		texts[n], rest = string(text), after
	}
	return Record{
		Position: domain.Position(number(0)), Time: domain.Time(number(1)), Version: int16(number(2)),
		Fingerprint: domain.Fingerprint(number(3)), Cause: domain.Position(number(4)), EndsStep: number(5) != 0,
		Type: domain.EventType(texts[0]), Actor: domain.Actor(texts[1]), Request: domain.RequestID(texts[2]), Concerns: texts[3],
		Body: rest, Hash: Hash(frame[:hashSize]),
	}, nil
}
