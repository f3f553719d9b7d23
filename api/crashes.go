package api

import (
	"spawner/api/wire"
	"spawner/controller/audit"
	"spawner/controller/freetext"
	"spawner/domain"
)

func (s *service) addCrashRoutes() {
	handle(s, route{
		pattern: "GET /crashes", name: "listCrashes", tag: tagOperator,
		summary: "List the crashes of the last 14 days by stack trace, each with the release with which it began.",
	}, func(c *call, _ none) ([]wire.Trace, error) { return c.network.Texts.Traces(c.context()) })
	handle(s, route{
		pattern: "GET /crashes/{subject}", name: "readCrash", tag: tagOperator, access: operatorsOnly,
		summary: "Read a crash's reports and last output, by its server's ID, or the latest of a trace, a server's name or a group.",
	}, func(c *call, _ none) (wire.CrashDetail, error) {
		return c.network.Texts.Crash(c.context(), c.param("subject"))
	})
	handle(s, route{
		pattern: "POST /erasures", name: "eraseText", tag: tagOperator,
		summary: "Erase what mentions some words from servers' output, crash reports and console lines.",
	}, func(c *call, body wire.EraseRequest) (wire.Erasure, error) {
		erasure, err := c.network.EraseText(c.context(), freetext.Search{Words: body.Containing})
		c.service.Logger.Info("text was erased", "lines", erasure.Lines, "batches", erasure.Batches, "by", c.actor)
		return erasure, err
	})
}

// chronicle is the history, which shows free text only to operators.
func (c *call) chronicle() audit.History {
	history := c.network.History
	history.Trusted = c.rights().Operates()
	return history
}

// addReasons gives matches that were called off the reasons that are kept beside the log.
func (c *call) addReasons(sessions ...*wire.Session) error {
	var ids []string
	for _, session := range sessions {
		if session.EndReason == domain.EndGameCancelled && session.EndDetail == "" {
			ids = append(ids, string(session.ID))
		}
	}
	reasons, err := c.network.Texts.Named(c.context(), freetext.CancelReason, ids...)
	for _, session := range sessions {
		if reason, kept := reasons[string(session.ID)]; kept {
			session.EndDetail = reason
		}
	}
	return err
}
