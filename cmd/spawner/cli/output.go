package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"spawner/api/wire"
)

// output prints a command's result for people, or for programs under --json.
type output struct {
	command *cobra.Command
	json    bool
	// unread, if set, is called when a line finds its pipe closed.
	onClosedPipe func()
}

// addOutput gives a command the flag --json.
func addOutput(command *cobra.Command) *output {
	out := &output{command: command}
	command.Flags().BoolVar(&out.json, "json", false, "print JSON")
	return out
}

// print writes result as JSON, or else whatever describe writes.
func (o *output) print(result any, describe func(io.Writer)) error {
	if o.json {
		encoder := json.NewEncoder(o.command.OutOrStdout())
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	var text strings.Builder
	describe(&text)
	_, err := io.WriteString(o.command.OutOrStdout(), text.String())
	return err
}

// line prints text, or under --json the value, if there is one, on a line of its own.
func (o *output) line(value any, text string) {
	var err error
	if w := o.command.OutOrStdout(); !o.json {
		_, err = io.WriteString(w, text+"\n")
	} else if value != nil {
		err = json.NewEncoder(w).Encode(value)
	}
	if errors.Is(err, syscall.EPIPE) && o.onClosedPipe != nil {
		o.onClosedPipe()
	}
}

// untilOutputCloses makes a closed terminal or pipe an orderly end, as Ctrl-C is.
func (o *output) untilOutputCloses(ctx context.Context) (context.Context, context.CancelFunc) {
	// A network client that hangs up raises SIGPIPE too. So the signal is caught and
	// ignored, and only a failed write to the output ends the command.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, cancel := context.WithCancel(ctx)
	o.onClosedPipe = cancel
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// done reports an act that has nothing more to tell.
func (r remote) done(format string, args ...any) error {
	return r.print(wire.Accepted{Accepted: true}, func(w io.Writer) { fmt.Fprintf(w, format+"\n", args...) })
}
