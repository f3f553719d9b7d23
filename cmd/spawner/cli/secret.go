package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/controller/secrets"
	"spawner/domain"
)

func newSecretCommand() *cobra.Command {
	set := &cobra.Command{
		Use: "set NAME", Short: "Set a secret, from a prompt or from standard input",
		Example: "  spawner secret set DB_PASSWORD < password.txt",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 1 || len(args) == 1 && strings.Contains(args[0], "=") {
				return errors.New("give only the name, and the value on standard input: an argument shows in the shell's history and to other users")
			}
			return cobra.ExactArgs(1)(command, args)
		},
	}
	command := parentCommand("secret", "Manage the secrets that variants refer to as ${secret.NAME}")
	command.AddCommand(
		clientCommand(set, func(r remote, args []string) error {
			name := domain.SecretName(args[0])
			value, err := readSecret(set, name)
			if err == nil {
				err = r.SetSecret(r.ctx, name, value)
			}
			if err != nil {
				return err
			}
			return r.done("Secret %s is set. Servers that are running keep what they started with.", name)
		}),
		clientCommand(&cobra.Command{Use: "list", Short: "List the secrets' names", Args: cobra.NoArgs}, func(r remote, _ []string) error {
			all, err := r.Secrets(r.ctx)
			if err != nil {
				return err
			}
			return r.print(all, func(w io.Writer) {
				writeTable(w, "SECRET\tAGE", all, func(s wire.Secret) string { return fmt.Sprintf("%s\t%s", s.Name, ago(s.UpdatedAt)) })
			})
		}),
		newSecretDeleteCommand(),
	)
	return command
}

func newSecretDeleteCommand() *cobra.Command {
	command := &cobra.Command{Use: "delete NAME", Short: "Delete a secret", Args: cobra.ExactArgs(1)}
	consent := addConsent(command, "delete it without asking, even if groups use it")
	return clientCommand(command, func(r remote, args []string) error {
		name := domain.SecretName(args[0])
		err := r.DeleteSecret(r.ctx, name, consent.given)
		if client.HasCode(err, wire.CodeUnconfirmed) {
			if err = consent.ask(err.Error(), "delete it"); err == nil {
				err = r.DeleteSecret(r.ctx, name, true)
			}
		}
		if err != nil {
			return err
		}
		return r.done("Secret %s is deleted.", name)
	})
}

// readSecret drops what an editor or echo puts around a value. It checks the rest
// here, because JSON would quietly change bytes that are not UTF-8.
func readSecret(command *cobra.Command, name domain.SecretName) (string, error) {
	if err := name.Check(); err != nil {
		return "", err
	}
	var (
		text []byte
		err  error
	)
	if input, isFile := command.InOrStdin().(*os.File); isFile && term.IsTerminal(int(input.Fd())) {
		text, err = prompt(command, input, fmt.Sprintf("Value of %s: ", name))
	} else {
		text, err = io.ReadAll(io.LimitReader(command.InOrStdin(), 2*wire.SecretLimit))
	}
	if err != nil {
		return "", err
	}
	value := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(string(text), "\ufeff"), "\n"), "\r")
	return value, secrets.Check(name, value)
}

// prompt reads a line without echo. In raw mode Ctrl-C ends the read, where a signal would leave the terminal mute.
func prompt(command *cobra.Command, input *os.File, question string) ([]byte, error) {
	state, err := term.MakeRaw(int(input.Fd()))
	if err != nil {
		return nil, err
	}
	line, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{input, command.ErrOrStderr()}, "").ReadPassword(question)
	if errors.Is(err, io.EOF) {
		err = errors.New("no value was given")
	}
	return []byte(line), errors.Join(err, term.Restore(int(input.Fd()), state))
}
