package eventstore

import (
	"testing"

	"github.com/stretchr/testify/require"

	"spawner/domain"
)

// BenchmarkRecord times what each event of the sample log costs its owner, and then a follower.
func BenchmarkRecord(b *testing.B) {
	var events []domain.Event
	var frames [][]byte
	for _, record := range readSample(b) {
		fact, err := record.Fact()
		require.NoError(b, err)
		events, frames = append(events, domain.Event{Position: record.Position, Fact: fact}), append(frames, record.appendFrame(nil))
	}
	perEvent := func(b *testing.B) { b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(events)), "ns/event") }
	b.Run("seal", func(b *testing.B) {
		var sealer sealer
		for b.Loop() {
			_, err := sealer.seal(Mark{}, [][]domain.Event{events})
			require.NoError(b, err)
		}
		perEvent(b)
	})
	b.Run("follow", func(b *testing.B) {
		for b.Loop() {
			var chain Chain
			for _, frame := range frames {
				records, err := parseFrames(frame)
				if err == nil {
					_, err = chain.Add(&records[0])
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		}
		perEvent(b)
	})
}
