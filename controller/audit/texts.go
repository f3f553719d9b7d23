package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"strings"

	"spawner/api/wire"
	"spawner/controller/freetext"
	"spawner/domain"
	"spawner/internal/plaintext"
)

// textsIn returns the console lines and reasons that are kept for the events, by the ID of the line or match.
func (h History) textsIn(ctx context.Context, decoded []decodedEvent) (map[string]string, error) {
	subjects := map[string][]string{}
	for _, e := range decoded {
		switch f := e.fact.(type) {
		case *domain.InstanceConsoleUsed:
			if h.Trusted {
				subjects[freetext.ConsoleLine] = append(subjects[freetext.ConsoleLine], string(f.Line))
			}
		case *domain.SessionEnded:
			if f.Reason == domain.EndGameCancelled {
				match := string(f.Session)
				subjects[freetext.CancelReason] = append(subjects[freetext.CancelReason], match, freetext.Proposal(match, e.Actor))
			}
		}
	}
	texts := map[string]string{}
	for name, ids := range subjects {
		found, err := h.Texts.Named(ctx, name, ids...)
		if err != nil {
			return nil, err
		}
		maps.Copy(texts, found)
	}
	return texts, nil
}

func (n narrator) reasonFor(match domain.SessionID, by domain.Actor) string {
	return cmp.Or(n.texts[string(match)], n.texts[freetext.Proposal(string(match), by)])
}

// bodyOf keeps from a reader who is not trusted the settings that may hold passwords, and the output that an older release sealed.
func (h History) bodyOf(e decodedEvent) json.RawMessage {
	if h.Trusted {
		return e.Body
	}
	fact, _ := e.Fact() // a copy; it has been decoded before
	switch f := fact.(type) {
	case *domain.InstanceFailed:
		f.Failure = f.WithoutOutput()
	case *domain.InstanceHalted:
		f.Output = ""
	case *domain.GroupStartupPolicyChanged:
		f.Policy = f.Policy.WithoutOutput()
	case *domain.GroupRolloutChanged:
		if f.Rollout != nil {
			f.Rollout.Failure = f.Rollout.Failure.WithoutOutput()
		}
	case *domain.GroupConfigured:
		f.Group = f.Group.Concealed()
	case *domain.GroupScheduleAdvanced:
		f.Entry = f.Entry.Concealed()
	case *domain.InstanceAdjusted:
		f.Properties = f.Properties.Concealed()
	case *domain.VariantDefined:
		f.Variant = f.Variant.Concealed()
	case *domain.BlueprintDefined:
		f.Blueprint = f.Blueprint.Concealed()
	case *domain.PluginDefined:
		f.Plugin.Location = domain.ConcealLocation(f.Plugin.Site, f.Plugin.Location)
	case *domain.DownloadChanged:
		f.Download.Source = f.Download.Source.Concealed()
	default:
		return e.Body
	}
	body, _ := json.Marshal(fact) // it came from JSON
	return body
}

// LastOutput returns the last lines that a failed server printed.
func (h History) LastOutput(ctx context.Context, id domain.InstanceID, failure domain.Failure) ([]string, error) {
	const limit = 10
	if !h.Trusted {
		return nil, nil
	}
	kept, err := h.Texts.Named(ctx, freetext.Output, string(id))
	_, sealed, _ := strings.Cut(failure.Detail, "\n")
	output := strings.TrimSpace(cmp.Or(kept[string(id)], plaintext.Clean(sealed)))
	if output == "" {
		return nil, err
	}
	lines := strings.Split(output, "\n")
	return lines[max(0, len(lines)-limit):], err
}

// quoteCrash gives an obstacle that stems from failing servers the output of the latest, if that is kept.
func (h History) quoteCrash(ctx context.Context, obstacle *wire.Obstacle, group domain.GroupID) error {
	traces, err := h.Texts.Traces(ctx)
	for _, trace := range traces {
		if latest := trace.Latest[0]; trace.Group == group && latest.WasReady == (obstacle.Cause == domain.CrashBackoff) {
			obstacle.Output, err = h.LastOutput(ctx, latest.Instance, latest.Failure)
			break
		}
	}
	return err
}
