package eventstore

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/fastjson"
)

// The sample log only ever grows, and each state beside it stays as some build left it.
const (
	sampleDir = "testdata/sample"
	sampleLog = sampleDir + "/log.jsonl"

	howToExtend = `append a line such as {"type":"…","concerns":"group:duel","body":{…}} to ` + sampleLog +
		", and run: go test ./eventstore -run Sample -seal && go test ./controller/audit -run Sentence -update"
)

var sealSample = flag.Bool("seal", false, "seal the lines added to the sample log, and save the state that they lead to")

func readSample(t testing.TB) (records []*Record) {
	t.Helper()
	lines, err := os.ReadFile(sampleLog)
	require.NoError(t, err)
	require.NoError(t, ReadExport(bytes.NewReader(lines), func(record *Record) error {
		records = append(records, record)
		return nil
	}))
	return records
}

// replaySample continues a state up to a position, and returns its JSON.
func replaySample(t *testing.T, state *domain.State, records []*Record, upTo domain.Position) []byte {
	t.Helper()
	var chain Chain
	if from := state.Position(); from > 0 {
		chain.Last = records[from-1].Mark()
	}
	for _, record := range records[state.Position():upTo] {
		step, err := chain.Add(record)
		require.NoError(t, err)
		for n := range step {
			_, err := state.Apply(&step[n])
			require.NoError(t, err)
		}
	}
	encoded, err := fastjson.Marshal(state.Snapshot())
	require.NoError(t, err)
	return encoded
}

func extendSample(t *testing.T) {
	records := readSample(t)
	var lines []byte
	for n, r := range records {
		if r.Hash == (Hash{}) {
			before := records[n-1]
			r.Position, r.Time, r.Version, r.EndsStep = before.Position+1, before.Time+1000, upgrades.version(r.Type), true
			r.Actor = cmp.Or(r.Actor, domain.Spawner)
			var compact bytes.Buffer
			require.NoError(t, json.Compact(&compact, r.Body))
			r.Body = compact.Bytes()
			r.Hash = r.hashAfter(before.Hash)
		}
		line, err := fastjson.Marshal(r)
		require.NoError(t, err)
		lines = append(append(lines, line...), '\n')
	}
	state := replaySample(t, domain.NewState(), records, domain.Position(len(records)))
	require.NoError(t, os.WriteFile(sampleLog, lines, 0o644))
	require.NoError(t, os.WriteFile(fmt.Sprintf("%s/state-%06d.json", sampleDir, len(records)), append(state, '\n'), 0o644))
}

// limitTo drops the fields that a saved state did not have yet.
func limitTo(saved, replayed any) any {
	switch replayed := replayed.(type) {
	case map[string]any:
		saved, _ := saved.(map[string]any)
		for name, value := range replayed {
			if replayed[name] = limitTo(saved[name], value); saved != nil && !hasKey(saved, name) {
				delete(replayed, name)
			}
		}
	case []any:
		saved, _ := saved.([]any)
		for n := range min(len(saved), len(replayed)) {
			replayed[n] = limitTo(saved[n], replayed[n])
		}
	}
	return replayed
}

func hasKey(object map[string]any, name string) bool {
	_, found := object[name]
	return found
}

func TestTheSampleLogReplaysToEveryStateSavedBesideIt(t *testing.T) {
	if *sealSample {
		extendSample(t)
	}
	records := readSample(t)
	end := domain.Position(len(records))
	final := replaySample(t, domain.NewState(), records, end)
	paths, _ := filepath.Glob(sampleDir + "/state-*.json")
	require.Contains(t, paths, fmt.Sprintf("%s/state-%06d.json", sampleDir, end), howToExtend)
	for _, path := range paths {
		encoded, err := os.ReadFile(path)
		require.NoError(t, err)
		var snapshot domain.Snapshot
		require.NoError(t, fastjson.Read(bytes.NewReader(encoded), &snapshot), "a pruned log may start from a state like %s", path)

		var saved, replayed any
		require.NoError(t, json.Unmarshal(encoded, &saved))
		require.NoError(t, json.Unmarshal(replaySample(t, domain.NewState(), records, snapshot.Position), &replayed))
		assert.Equal(t, saved, limitTo(saved, replayed), path)
		assert.JSONEq(t, string(final), string(replaySample(t, domain.Restore(snapshot), records, end)), "going on from %s", path)
	}
}

func TestTheSampleLogHasEveryVersionOfEveryType(t *testing.T) {
	records := readSample(t)
	for _, eventType := range domain.EventTypes() {
		for version := int16(1); version <= upgrades.version(eventType); version++ {
			found := slices.ContainsFunc(records, func(r *Record) bool { return r.Type == eventType && r.Version == version })
			assert.True(t, found, "version %d of %s has no sample: %s", version, eventType, howToExtend)
		}
	}
}

func TestTheFastCodecAgreesWithTheStandardOneOnTheSample(t *testing.T) {
	records := readSample(t)
	standard := func(value any) string {
		var encoded bytes.Buffer
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		require.NoError(t, encoder.Encode(value))
		return string(bytes.TrimSpace(encoded.Bytes()))
	}
	state := domain.NewState()
	for _, record := range records {
		fact, err := record.Fact()
		require.NoError(t, err)
		encoded, err := fastjson.NewEncoder(0).Encode(fact)
		require.NoError(t, err)
		assert.Equal(t, standard(fact), string(encoded))
		if record.Version == upgrades.version(record.Type) {
			expected, _ := domain.NewFact(record.Type)
			require.NoError(t, json.Unmarshal(record.Body, expected))
			assert.Equal(t, expected, fact)
			assert.JSONEq(t, string(record.Body), string(encoded), "event %d has a field that is no longer read", record.Position)
		}
		if record.EndsStep {
			fast := replaySample(t, state, records, record.Position)
			require.Equal(t, standard(state.Snapshot()), string(fast))
			var decoded domain.Snapshot
			require.NoError(t, fastjson.Unmarshal(fast, &decoded))
			require.Equal(t, string(fast), standard(domain.Restore(decoded).Snapshot()))
		}
	}
}

func TestARecordOfTheSampleSurvivesItsFrameAndNoShortFrameIsTaken(t *testing.T) {
	for _, record := range readSample(t) {
		frame := record.appendFrame(nil)
		parsed, err := parseFrames(record.appendFrame(frame))
		require.NoError(t, err)
		require.Equal(t, []Record{*record, *record}, parsed)
		for length := 1; length < len(frame); length++ {
			_, err := parseFrames(frame[:length])
			require.ErrorIs(t, err, errShortFrame)
		}
		for length := range len(frame) - lengthSize - len(record.Body) {
			_, err := parseFrame(frame[lengthSize:][:length])
			require.ErrorIs(t, err, errShortFrame)
		}
	}
}

func TestAnOldVersionIsUpgradedAndANewerOneRefused(t *testing.T) {
	rename := func(from, to string) upgrade {
		return func(body json.RawMessage) (json.RawMessage, error) {
			return bytes.Replace(body, []byte(from), []byte(to), 1), nil
		}
	}
	later := versions{"host.removed": {rename(`"machine"`, `"host"`), rename(`"host"`, `"hostId"`)}}
	for version, body := range map[int16]string{1: `{"machine":"aa"}`, 2: `{"host":"aa"}`, 3: `{"hostId":"aa"}`} {
		fact, err := later.decode(&Record{Type: "host.removed", Version: version, Body: []byte(body)})
		require.NoError(t, err)
		assert.Equal(t, &domain.HostRemoved{Host: "aa"}, fact)
	}
	for _, newer := range []Record{
		{Type: "host.removed", Version: 4},
		{Type: "host.teleported", Version: 1},
		{Type: "host.removed", Version: 3, Body: []byte(`{"hostId":"aa","forGood":true}`)},
	} {
		_, err := later.decode(&newer)
		assert.ErrorIs(t, err, ErrUnreadable)
		assert.ErrorContains(t, err, "only a newer Spawner can read")
	}
}
