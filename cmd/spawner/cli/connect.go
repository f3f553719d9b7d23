package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"spawner/api/client"
	"spawner/domain"
	"spawner/internal/datadir"
)

// remote is what a client command works with.
type remote struct {
	*client.Client
	*output
	ctx context.Context
	// access is what the client was made from.
	access client.Config
	// home is the data directory, if the controller called is the one that it names.
	home datadir.Dir
}

// destination is what a client command's flags say of its controller.
type destination struct {
	config client.Config
	dir    datadir.Dir
	out    *output
}

func addDestinationFlags(command *cobra.Command) *destination {
	d := &destination{config: client.Config{Patience: 2 * time.Second}}
	command.Flags().StringVar(&d.config.URL, "url", "", "the controllers' URLs, with commas between them (default: from the data directory)")
	command.Flags().StringVar((*string)(&d.config.Pin), "pin", "",
		"the controllers' key, as they print it at their start (default: from the data directory)")
	addDataDirFlag(command, &d.dir)
	d.out = addOutput(command)
	return d
}

func (d *destination) addNetworkFlags() {
	flags := d.out.command.Flags()
	flags.StringVar((*string)(&d.config.Network), "network", string(domain.DefaultNetwork), "the network")
	flags.StringVar(&d.config.Secret, "network-secret", "", "its secret, or one of its keys (default: from the data directory)")
}

func (d *destination) addAdminFlags() {
	d.out.command.Flags().StringVar(&d.config.Token, "admin-token", "", "the administrator's token (default: from the data directory)")
}

// clientCommand completes a command that calls a controller about one network.
func clientCommand(command *cobra.Command, run func(r remote, args []string) error) *cobra.Command {
	d := addDestinationFlags(command)
	d.addNetworkFlags()
	command.RunE = func(_ *cobra.Command, args []string) error {
		return d.asOperator(func(r remote) error { return run(r, args) })
	}
	return command
}

// adminCommand completes a command that concerns the whole installation.
func adminCommand(command *cobra.Command, run func(r remote, args []string) error) *cobra.Command {
	d := addDestinationFlags(command)
	d.addAdminFlags()
	command.RunE = func(_ *cobra.Command, args []string) error {
		return d.asAdministrator(func(r remote) error { return run(r, args) })
	}
	return command
}

func (d destination) asOperator(run func(remote) error) error {
	if d.config.Token = ""; d.config.Secret == "" && d.config.Network != domain.DefaultNetwork {
		return fmt.Errorf("network %.80q needs --network-secret, or SPAWNER_NETWORK_SECRET", d.config.Network)
	}
	return d.call(&d.config.Secret, d.dir.NetworkSecret(), "--network-secret", run)
}

func (d destination) asAdministrator(run func(remote) error) error {
	d.config.Secret = ""
	return d.call(&d.config.Token, d.dir.AdminToken(), "--admin-token", run)
}

// call takes from the data directory whatever the flags left out.
func (d *destination) call(credential *string, file datadir.SecretFile, flag string, run func(remote) error) error {
	saved, err := d.dir.Address()
	sufficient := d.config.URL != "" && *credential != "" && (d.config.Pin != "" || !strings.HasPrefix(d.config.URL, "https:"))
	if err != nil && !sufficient {
		return err
	}
	r := remote{output: d.out, ctx: d.out.command.Context()}
	if d.config.URL = cmp.Or(d.config.URL, saved.URL); d.config.URL == "" {
		return fmt.Errorf("no controller has run in %s: start one with `spawner up`, or give --data-dir, or --url and %s", d.dir, flag)
	} else if d.config.URL == saved.URL {
		r.home, d.config.Pin = d.dir, cmp.Or(d.config.Pin, saved.Pin)
	}
	if *credential == "" {
		// A saved credential goes only to the saved address, or to whoever proves to have the saved key.
		d.config.Pin = cmp.Or(d.config.Pin, saved.Pin)
		if r.home == "" && (saved.Pin == "" || d.config.Pin != saved.Pin || strings.Contains(d.config.URL, "http:")) {
			return fmt.Errorf("--url is not the controller of %s, so it needs %s too", d.dir, flag)
		}
		if *credential, err = file.Read(); err != nil {
			return err
		} else if *credential == "" {
			return fmt.Errorf("%s holds nothing: give %s, or set %s", file, flag, variableOf(strings.TrimPrefix(flag, "--")))
		}
	}
	r.access = d.config
	if r.Client, err = client.New(d.config); err != nil {
		return err
	}
	defer r.Close()
	err = run(r)
	if failure, unanswered := errors.AsType[*url.Error](err); unanswered {
		return fmt.Errorf("cannot reach a controller at %s: %w", d.config.URL, failure.Err)
	}
	return err
}
