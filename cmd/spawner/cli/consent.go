package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// consent asks before harm is done, unless --yes was given. It asks only where a person can answer.
type consent struct {
	given   bool
	command *cobra.Command
}

func addConsent(command *cobra.Command, usage string) *consent {
	c := &consent{command: command}
	command.Flags().BoolVar(&c.given, "yes", false, usage)
	return c
}

// ask names the harm, and the act that would do it, as in "delete it".
func (c *consent) ask(harm, act string) error {
	switch {
	case c.given:
		return nil
	case !isTerminal(c.command.InOrStdin()):
		return fmt.Errorf("%s; add --yes to %s even so", harm, act)
	}
	fmt.Fprintf(c.command.ErrOrStderr(), "%s%s.\nDo you want to %s even so? [y/N] ", strings.ToUpper(harm[:1]), harm[1:], act)
	if !answersYes(c.command.InOrStdin()) {
		return errors.New("nothing was changed")
	}
	return nil
}

func answersYes(in io.Reader) bool {
	line, _ := bufio.NewReader(in).ReadString('\n') // no answer is a no
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes"
}
