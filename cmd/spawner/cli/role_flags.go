package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"spawner/agent"
	"spawner/cmd/spawner/node"
	"spawner/controller"
	"spawner/controller/audit"
	"spawner/controller/cluster"
	"spawner/controller/download"
	"spawner/controller/logarchive"
	"spawner/controller/notify/redisfeed"
	"spawner/controller/notify/webhook"
	"spawner/controller/secrets"
	"spawner/domain"
	"spawner/groups"
	"spawner/internal/datadir"
	"spawner/internal/units"
	"spawner/templates"
)

// parsed is a flag whose text a function reads.
type parsed[T fmt.Stringer] struct {
	value *T
	kind  string
	parse func(string) (T, error)
}

func (p parsed[T]) Set(text string) (err error) {
	*p.value, err = p.parse(text)
	return err
}

func (p parsed[T]) String() string { return (*p.value).String() }
func (p parsed[T]) Type() string   { return p.kind }

func sizeFlag(value *domain.Bytes) parsed[domain.Bytes] {
	return parsed[domain.Bytes]{value, "size", templates.ParseMemory}
}

func addDataDirFlag(command *cobra.Command, dir *datadir.Dir) {
	command.Flags().StringVar((*string)(dir), "data-dir", ".spawner", "where Spawner keeps all that it owns on this machine")
}

// addLogFlags returns a function that makes the logger once the flags are read.
func addLogFlags(command *cobra.Command, out *output) func() *slog.Logger {
	level := slog.LevelInfo
	command.Flags().Var(parsed[slog.Level]{&level, "level", func(text string) (level slog.Level, err error) {
		if level.UnmarshalText([]byte(text)) != nil {
			return level, errors.New("must be debug, info, warn or error")
		}
		return level, nil
	}}, "log-level", "the least that is logged: debug, info, warn or error")
	return func() *slog.Logger {
		options := &slog.HandlerOptions{Level: level}
		if out.json {
			return slog.New(slog.NewJSONHandler(command.ErrOrStderr(), options))
		}
		return slog.New(slog.NewTextHandler(command.ErrOrStderr(), options))
	}
}

// addControllerFlags returns a function that completes the configuration once the flags are read.
func addControllerFlags(command *cobra.Command) func() (node.ControllerConfig, error) {
	var (
		config   = node.ControllerConfig{Options: controller.Options{Settings: domain.DefaultSettings()}}
		webhooks []string
		flags    = command.Flags()
	)
	flags.StringVar(&config.Dir, "dir", ".", "the network directory, with groups/ and templates/")
	addDataDirFlag(command, &config.DataDir)
	flags.StringVar(&config.API, "listen", "127.0.0.1:1337", "where the API listens; with TLS unless that is loopback")
	flags.StringVar(&config.NATS, "nats-listen", "", "where the embedded NATS listens for agents (default: the port after --listen)")
	flags.StringVar(&config.Advertise, "advertise", "", "the API's URL for other machines (default: from --listen)")
	flags.StringVar(&config.Name, "name", "", "this controller's name among several (default: the machine's name and the port)")
	flags.StringVar(&config.PeerURL, "peer-url", "", "this controller's URL for other controllers (default: from --listen)")
	durationFlag(flags, &config.Lease, "lease", cluster.DefaultLease,
		"how long this controller stays in the cluster, or its leader, while it is frozen or cut off")
	flags.BoolVar(&config.ResetAdminToken, "reset-admin-token", false,
		"replace the administrator's token with SPAWNER_ADMIN_TOKEN, or a new one")
	flags.BoolVar(&config.TLS, "tls", false, "use TLS on loopback too")
	flags.StringVar(&config.CertFile, "tls-cert", "", "a certificate of your own, in PEM")
	flags.StringVar(&config.KeyFile, "tls-key", "", "its private key")
	flags.StringVar(&config.DatabaseURL, "database-url", "", "a PostgreSQL to use (default: a private one in the data directory)")
	flags.StringVar(&config.NATSURL, "nats-url", "", "the NATS servers to use, with commas between them (default: an embedded one)")
	flags.StringVar(&config.NATSSecret, "nats-secret", "",
		"the secret from which nats-config configured those servers; without it, they and every host must be on this machine")
	flags.StringVar(&config.NATSCAFile, "nats-ca", "", "the authority that signed their certificates, in PEM (default: the system's)")
	durationFlag(flags, &config.PackAfter, "pack-after", audit.DefaultPackAfter,
		"compress history that is older than this; none of it is lost")
	flags.Var(ageFlag(&config.Retention), "retention", "archive and prune events older than this, such as 90d (default: keep them all)")
	flags.StringVar(&config.ArchiveDir, "archive-dir", "", "where pruned events go (default: archives in the data directory)")
	flags.StringArrayVar(&webhooks, "webhook", nil, "a URL to tell of incidents: Discord's, Slack's or your own; may be repeated")
	flags.Var(parsed[download.Allowance]{&config.Downloads.Allowance, "ranges", download.ParseAllowance}, "allow-downloads-from",
		"private addresses that jars and plugins may come from, such as 10.0.0.0/8,127.0.0.1")
	checkSites := addDownloadSiteFlags(flags, &config.Downloads)
	readBackupFlags := addBackupFlags(flags, &config.Backups)
	redisURL := flags.String("redis-url", "", "a Redis or Valkey that caches metrics, and also gets the registry's changes and transfers")
	clickHouseURL := flags.String("clickhouse-url", "", "the HTTP interface of a ClickHouse that archives the output of servers")
	logRetention := logarchive.DefaultRetention
	flags.Var(ageFlag(&logRetention), "log-retention", "how long that archive keeps a line, such as 90d")
	keyFile := flags.String("secrets-key-file", "",
		"a file with the key that encrypts secrets (default: a key that the database itself holds)")
	durationFlag(flags, (*time.Duration)(&config.Settings.HostOfflineAfter), "host-offline-timeout",
		time.Duration(config.Settings.HostOfflineAfter),
		"the silence after which a host counts as lost")

	return func() (_ node.ControllerConfig, err error) {
		config.Secret, config.AdminToken = os.Getenv("SPAWNER_NETWORK_SECRET"), os.Getenv("SPAWNER_ADMIN_TOKEN")
		if !flags.Changed("dir") && missing(groups.Directory) && (config.DatabaseURL != "" || !missing(config.DataDir.Postgres())) {
			config.Dir = "" // its groups come from a backup, from another controller or from apply
		}
		if config.Lease < time.Second {
			return config, errors.New("--lease must be at least 1s")
		}
		for text := range strings.FieldsSeq(strings.Join(webhooks, " ")) { // a variable lists several with spaces
			target, err := webhook.ParseTarget(text)
			if err != nil {
				return config, fmt.Errorf("--webhook: %w", err)
			}
			config.Webhooks = append(config.Webhooks, target)
		}
		if err := checkSites(); err != nil {
			return config, err
		}
		if err := readBackupFlags(); err != nil {
			return config, err
		}
		if *redisURL != "" {
			if config.Redis, err = redisfeed.ParseTarget(*redisURL); err != nil {
				return config, fmt.Errorf("--redis-url %w", err)
			}
		}
		if *clickHouseURL != "" {
			if config.LogArchive, err = logarchive.Parse(*clickHouseURL); err != nil {
				return config, fmt.Errorf("--clickhouse-url %w", err)
			}
			if config.LogArchive.Retention = logRetention; logRetention < time.Hour {
				return config, errors.New("--log-retention must be at least 1h")
			}
		}
		if *keyFile != "" {
			if config.SecretKeys, err = secrets.ReadKeys(*keyFile); err != nil {
				return config, fmt.Errorf("--secrets-key-file: %w", err)
			}
		}
		if config.Settings.HostOfflineAfter <= domain.KeepAliveInterval {
			return config, fmt.Errorf("--host-offline-timeout must be longer than the %s between keep-alives", domain.KeepAliveInterval)
		}
		return config, readRetrySettings(&config.Settings)
	}
}

func readRetrySettings(settings *domain.Settings) error {
	if text := os.Getenv("INSTANCE_START_RETRY_LIMIT"); text != "" {
		limit, err := strconv.Atoi(text)
		if err != nil || limit < 0 || limit > 20 {
			return fmt.Errorf("INSTANCE_START_RETRY_LIMIT must be a whole number from 0 to 20, not %.80q", text)
		}
		settings.StartRetryLimit = limit
	}
	if text := os.Getenv("INSTANCE_START_RETRY_BASE_DELAY"); text != "" {
		delay, err := units.ParseDuration(text)
		if err != nil || delay < time.Millisecond || delay > time.Hour {
			return fmt.Errorf("INSTANCE_START_RETRY_BASE_DELAY must be a duration from 1ms to 1h, such as 1s, not %.80q", text)
		}
		settings.StartRetryBaseDelay = domain.Duration(delay)
	}
	return nil
}

// addAgentFlags returns a function that completes the configuration once the flags are read.
func addAgentFlags(command *cobra.Command) func() node.AgentConfig {
	config, flags := node.AgentConfig{Ports: agent.DefaultPorts, DiskHeadroom: agent.DefaultDiskHeadroom}, command.Flags()
	flags.StringVar((*string)(&config.ID), "id", "", "this host's lasting name, also read from AGENT_ID (default: the machine's name)")
	flags.StringVar((*string)(&config.Runtime), "runtime", "",
		"docker, or process, which isolates nothing (default: what the data directory has used, at first docker)")
	flags.Var(parsed[domain.Millicores]{&config.Allocatable.CPU, "cores", templates.ParseCPU},
		"cpu", "the cores that servers may reserve (default: all)")
	flags.Var(sizeFlag(&config.Allocatable.Memory), "memory", "the memory that servers may reserve, such as 16G (default: all)")
	flags.Var(sizeFlag(&config.DiskHeadroom), "disk-headroom", "the free disk space below which this host takes no new servers and no backups")
	flags.Var(&config.Ports, "ports", "the ports for servers")
	flags.StringVar(&config.GameAddress, "game-address", "",
		"where proxies reach this machine's servers (default: loopback beside a controller, else the private address that leads to it)")
	return func() node.AgentConfig {
		if config.ID == "" {
			config.ID = domain.HostID(os.Getenv("AGENT_ID"))
		}
		return config
	}
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
