package eventstore

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzAMessageReadsAsTheRecordsThatWriteIt(f *testing.F) {
	frame := (&Record{
		Position: 7, Version: 1, Type: "ticket.opened", Actor: "operator", Concerns: "group:duel", Body: []byte("{}"), EndsStep: true,
	}).appendFrame(nil)
	f.Add(frame)
	f.Add(frame[:len(frame)-10])
	f.Add(append(frame, frame...))
	f.Fuzz(func(t *testing.T, message []byte) {
		records, err := parseFrames(message)
		if err != nil {
			return
		}
		var written []byte
		for _, record := range records {
			written = record.appendFrame(written)
		}
		require.Len(t, written, len(message))
		again, err := parseFrames(written)
		require.NoError(t, err)
		require.Equal(t, records, again)
	})
}

func FuzzAnArchiveYieldsAtMostARecordALine(f *testing.F) {
	line, err := lineOf(&Record{Position: 7, Type: "ticket.opened", Body: []byte(`{"a": 1}`)})
	require.NoError(f, err)
	f.Add(append(line, line...))
	f.Fuzz(func(t *testing.T, archive []byte) {
		records := 0
		if err := ReadExport(bytes.NewReader(archive), func(*Record) error { records++; return nil }); err != nil {
			require.ErrorContains(t, err, "is no event")
		}
		require.LessOrEqual(t, records, bytes.Count(archive, []byte("\n"))+1)
	})
}
