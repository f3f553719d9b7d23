package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"spawner/api/wire"
	"spawner/controller/freetext"
	"spawner/domain"
	"spawner/internal/bus"
	"spawner/internal/plaintext"
	"spawner/projections"
)

// keepRemains files what a server left behind as a crash. It ignores a server that is not this host's, or that only stopped.
func (n *Network) keepRemains(ctx context.Context, host domain.HostID, remains bus.Remains) error {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	if err := n.Follower.AwaitHead(ctx); err != nil {
		return err
	}
	reported := remains.Failure.WithoutOutput()
	reported.Detail = plaintext.Head(plaintext.Clean(reported.Detail), domain.FailureDetailLimit)
	crash, _ := projections.Read(n.Follower, func(state *domain.State) (crash wire.Crash, _ error) {
		i := state.Instance(remains.Instance)
		if i == nil || i.Host != host || state.Variant(i.Checksum) == nil || remains.Orderly && i.ReadyAt != 0 && !i.Soaking {
			return crash, nil
		}
		return wire.Crash{
			Instance: i.ID, Name: i.Name(), Group: i.Group, Host: i.Host, Session: i.Session, At: domain.TimeOf(time.Now()),
			WasReady: i.ReadyAt != 0, Failure: cmp.Or(i.Failure.WithoutOutput(), reported),
			Variant: i.Variant, Revision: i.Revision, Origin: state.Variant(i.Checksum).Origin,
		}, nil
	})
	if crash.Instance == "" {
		return nil
	}
	var texts []wire.Text
	for _, report := range remains.Reports[:min(len(remains.Reports), bus.ReportsLimit)] {
		texts = append(texts, wire.Text{Name: plaintext.Head(report.Path, 255), Body: plaintext.Head(report.Text, bus.ReportSizeLimit)})
	}
	if _, output, _ := strings.Cut(remains.Failure.Detail, "\n"); output != "" {
		texts = append(texts, wire.Text{Name: freetext.Output, Body: plaintext.Tail(output, domain.FailureDetailLimit)})
	}
	return n.Texts.AddCrash(ctx, crash, texts)
}

func (n *Network) expireTexts(ctx context.Context) {
	n.Gateway.nowAndEvery(ctx, time.Hour, "text expiry", func(ctx context.Context) error {
		return n.Texts.Expire(ctx, time.Now().Add(-freetext.Lifetime))
	})
}

const shortestErased = 3

// TooShortToErase reports whether a word would be found in nearly every line.
func TooShortToErase(word string) bool { return len(strings.TrimSpace(word)) < shortestErased }

// EraseText erases what a search finds from all the text that the controllers keep.
func (n *Network) EraseText(ctx context.Context, search freetext.Search) (erasure wire.Erasure, err error) {
	const wordsLimit, longest = 16, 256
	unfit := func(word string) bool { return TooShortToErase(word) || len(word) > longest }
	if words := search.Words; len(words) == 0 || len(words) > wordsLimit || slices.ContainsFunc(words, unfit) {
		message := fmt.Sprintf("name 1 to %d words to erase, each of %d to %d bytes", wordsLimit, shortestErased, longest)
		return erasure, &domain.Refusal{Kind: domain.Invalid, Message: message}
	}
	mentions := search.Matcher()
	if erasure.Lines, err = n.Texts.Erase(ctx, mentions); err == nil {
		erasure.Batches, err = n.Fleet.EraseLogs(ctx, mentions)
	}
	if err == nil && n.LogArchive != nil {
		err = n.LogArchive.Erase(ctx, search.Pattern())
	}
	return erasure, err
}
