package cli

import (
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"spawner/api/wire"
	"spawner/controller/download"
	"spawner/domain"
)

const downloadPoll = 200 * time.Millisecond

var contactPattern = regexp.MustCompile(`^(https?://|[\w.+-]+@)[\w./~?=&%#:@+-]+$`)

// addDownloadSiteFlags returns the check of what they were given.
func addDownloadSiteFlags(flags *pflag.FlagSet, config *download.Config) (check func() error) {
	flags.StringVar(&config.ModrinthURL, "modrinth-url", download.DefaultModrinthURL, "the base of Modrinth's API, or of a mirror's")
	flags.StringVar(&config.PaperMCURL, "papermc-url", download.DefaultPaperMCURL, "the base of PaperMC's API, or of a mirror's")
	flags.StringVar(&config.PurpurURL, "purpur-url", download.DefaultPurpurURL, "the base of Purpur's API, or of a mirror's")
	flags.StringVar(&config.Contact, "download-contact", "", "your URL or email address, which download sites are told")
	return func() error {
		for _, name := range []string{"modrinth-url", "papermc-url", "purpur-url"} {
			if err := domain.CheckLocation(domain.SiteURL, flags.Lookup(name).Value.String()); err != nil {
				return fmt.Errorf("--%s: %w", name, err)
			}
		}
		if config.Contact != "" && !contactPattern.MatchString(config.Contact) {
			return fmt.Errorf("--download-contact must be one URL or email address, not %.80q", config.Contact)
		}
		return nil
	}
}

func newDownloadsCommand() *cobra.Command {
	list := func() *cobra.Command {
		return clientCommand(&cobra.Command{Short: "List, retry and update server jars and plugins"}, func(r remote, _ []string) error {
			downloads, err := r.Downloads(r.ctx)
			if err != nil {
				return err
			}
			return r.print(downloads, func(w io.Writer) { describeDownloads(w, downloads) })
		})
	}
	return nounCommand("downloads", []string{"download"}, list,
		newDownloadOrderCommand(wire.RetryDownload, "Try again what is failing or was given up",
			func(d wire.DownloadStatus) bool { return d.State != domain.DownloadPinned }),
		newDownloadOrderCommand(wire.UpdateDownload, "Look for newer files, and roll them out",
			func(d wire.DownloadStatus) bool { return !d.Source.Fixed() }),
	)
}

func newDownloadOrderCommand(order wire.DownloadOrder, short string, applies func(wire.DownloadStatus) bool) *cobra.Command {
	command := &cobra.Command{
		Use: string(order) + " NAME", Short: short,
		Long: short + ".\nNAME is a download's ID, a plugin's name, server, or a group. " +
			"The command waits for one attempt, and fails if that does.",
	}
	return aboutOne(command, downloadNames, func(r remote, name string) error {
		chosen, err := r.downloadsWhere(func(d wire.DownloadStatus) bool {
			return string(d.ID) == name || strings.EqualFold(nameOfDownload(d), name) || slices.Contains(d.Groups, domain.GroupID(name))
		})
		if err != nil {
			return err
		}
		if len(chosen) == 0 {
			return fmt.Errorf("%.80q names no download, and no group that has any; `spawner downloads` lists them", name)
		}
		if slices.ContainsFunc(chosen, applies) { // or else the controller says why none does
			chosen = slices.DeleteFunc(chosen, func(d wire.DownloadStatus) bool { return !applies(d) })
		}
		for _, d := range chosen {
			if err := r.OrderDownload(r.ctx, d.ID, order); err != nil {
				return err
			}
		}
		return r.awaitAttempts(chosen)
	})
}

func (r remote) downloadsWhere(wanted func(wire.DownloadStatus) bool) ([]wire.DownloadStatus, error) {
	downloads, err := r.Downloads(r.ctx)
	return slices.DeleteFunc(downloads, func(d wire.DownloadStatus) bool { return !wanted(d) }), err
}

func (r remote) awaitAttempts(ordered []wire.DownloadStatus) error {
	for {
		downloads, err := r.downloadsWhere(func(d wire.DownloadStatus) bool {
			return slices.ContainsFunc(ordered, func(other wire.DownloadStatus) bool { return other.ID == d.ID })
		})
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(downloads, func(d wire.DownloadStatus) bool { return d.State == domain.DownloadPending }) {
			err = r.print(downloads, func(w io.Writer) { describeDownloads(w, downloads) })
			for _, d := range downloads {
				if d.Cause != "" {
					err = errors.Join(err, errors.New(oneLine(d.Describe())))
				}
			}
			return err
		}
		select {
		case <-r.ctx.Done():
			return r.ctx.Err()
		case <-time.After(downloadPoll):
		}
	}
}

func nameOfDownload(d wire.DownloadStatus) string {
	return strings.TrimSuffix(path.Base(d.Path), ".jar")
}

func downloadNames(r remote) ([]string, error) {
	downloads, err := r.Downloads(r.ctx)
	return namesOf(downloads, err, nameOfDownload)
}

func describeDownloads(w io.Writer, downloads []wire.DownloadStatus) {
	writeTable(w, "ID\tFILE\tSTATE\tVERSION\tSHA-256\tGROUPS\tSOURCE\tLAST FAILURE", downloads, func(d wire.DownloadStatus) string {
		pin := d.Newest()
		return fmt.Sprintf("%s\t%s\t%s\t%s\t%.12s\t%s\t%.100s\t%.200s", d.ID, d.Path, d.State, oneLine(pin.Version), pin.SHA256,
			strings.Trim(fmt.Sprint(d.Groups), "[]"), oneLine(d.Source.String()), oneLine(d.Cause))
	})
}
