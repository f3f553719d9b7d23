package api

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"spawner/api/journal"
	"spawner/api/wire"
	"spawner/controller/freetext"
	"spawner/domain"
	"spawner/internal/bus"
	"spawner/projections"
)

// logLinger is how long a followed log stays open after its server has stopped.
const logLinger = 500 * time.Millisecond

var logParameters = []parameter{
	{"tail", "How many of the latest lines to begin with; all that are kept by default."},
	{"onlyNew", "With true, leave out all the lines so far."},
	{"follow", "With true, go on with new lines until their source has stopped."},
}

func (s *service) addTerminalRoutes() {
	s.addLogSearchRoute()
	handle(s, route{
		pattern: "GET /instances/{instanceId}/logs", name: "readLogs", tag: tagOperator, access: operatorsOnly,
		summary: "Read a server's output, by its ID or name.",
		query:   logParameters,
	}, readLogs)
	handle(s, route{
		pattern: "GET /controller/logs", name: "readControllerLogs", tag: tagAdministration, access: administrators,
		summary: "Read the log of the controller that answers.", query: logParameters,
	}, readControllerLogs)
	handle(s, route{
		pattern: "POST /instances/{instanceId}/console", name: "typeIntoConsole", tag: tagOperator, status: http.StatusNoContent,
		summary: "Type one line into a server's console, at most once.",
	}, typeIntoConsole)
}

func (c *call) logOptions() (options bus.LogOptions, _ error) {
	tail, err := c.number("tail", 0, 0, 1_000_000)
	if options.Tail = int(tail); err == nil {
		options.Follow, err = c.flag("follow")
	}
	if err == nil {
		options.OnlyNew, err = c.flag("onlyNew")
	}
	return options, err
}

func readControllerLogs(c *call, _ none) (lines stream[wire.LogLine], err error) {
	options, err := c.logOptions()
	if err != nil {
		return lines, err
	}
	ctx, cancel := c.untilClosing()
	defer cancel()
	tail := options.Tail
	if options.OnlyNew {
		tail = journal.NoTail
	}
	lines = openStream[wire.LogLine](c)
	for line := range c.service.Journal.Lines(ctx, tail, options.Follow) {
		if err := lines.sendOne(line); err != nil {
			return lines, err
		}
	}
	return lines, nil
}

func readLogs(c *call, _ none) (lines stream[wire.LogLine], err error) {
	options, err := c.logOptions()
	if err != nil {
		return lines, err
	}
	instance, err := find(c, c.network.Follower.ReadModels.Instances, c.param("instanceId"))
	if err != nil {
		return lines, err
	}
	ctx, cancel := c.untilClosing()
	defer cancel()
	if options.Follow = options.Follow && instance.State != domain.InstanceStateStopped; options.Follow {
		go func(follower *projections.Follower) {
			defer cancel()
			awaitStop(ctx, follower, instance.ID)
		}(c.network.Follower)
	}

	lines = openStream[wire.LogLine](c)
	if err := lines.send(keepAliveComment); err != nil {
		return lines, err
	}
	for line, err := range c.network.Fleet.Logs(ctx, instance.Host, instance.ID, options) {
		if err != nil {
			c.service.Logger.Warn("cannot read a server's log", "instance", instance.ID, "error", err)
			panic(http.ErrAbortHandler) // if the reply ended normally, the client would take it for the whole log
		}
		if err := lines.sendOne(wire.LogLine{Time: domain.TimeOf(line.Time), Text: line.Text}); err != nil {
			return lines, err
		}
	}
	return lines, nil
}

func awaitStop(ctx context.Context, follower *projections.Follower, id domain.InstanceID) {
	for stopped := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(logLinger):
		}
		if stopped {
			return
		}
		stopped, _ = projections.Read(follower, func(state *domain.State) (bool, error) {
			i := state.Instance(id)
			return i == nil || i.State == domain.InstanceStateStopped, nil
		})
	}
}

func typeIntoConsole(c *call, input wire.ConsoleInput) (none, error) {
	instance, err := find(c, c.network.Follower.ReadModels.Instances, string(c.instance()))
	if err != nil {
		return none{}, err
	}
	if instance.State == domain.InstanceStateStopped {
		return none{}, conflict("server %s has stopped", instance.Name)
	}
	if err := c.recordLine(input.Line, instance.ID); err != nil {
		return none{}, err
	}
	switch err := c.network.Fleet.Console(c.context(), instance.Host, instance.ID, input.Line); {
	case errors.Is(err, bus.ErrNoConsole):
		return none{}, conflict("%v", err)
	case err != nil:
		return none{}, unavailable("%v", err)
	}
	// The line itself may hold a password.
	c.service.Logger.Info("a line was typed into a console", "instance", instance.ID, "by", c.actor, "from", c.Request().RemoteAddr)
	return none{}, nil
}

// recordLine comes before a line is typed. The log gets who sent it where, and its text is kept beside that.
func (c *call) recordLine(line string, consoles ...domain.InstanceID) error {
	if err := bus.CheckConsoleLine(line); err != nil {
		return invalid("%v", err)
	}
	use := domain.UseConsole{Instances: consoles, Line: domain.CommandID(rand.Text()[:16])}
	err := c.network.Texts.Put(c.context(), string(use.Line), freetext.ConsoleLine, line)
	if err == nil {
		_, err = decide(c, use)
	}
	return err
}
