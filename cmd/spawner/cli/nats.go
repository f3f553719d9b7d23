package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"spawner/internal/auth"
	"spawner/internal/bus/natsconf"
)

func newNATSConfigCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "nats-config",
		Short: "Print the configuration of a NATS server that several controllers share",
		Long: "Choose one secret, and give it to this command and to every controller. The output holds passwords\n" +
			"that derive from it. No controller or database has to run yet.",
		Example: "  export SPAWNER_NATS_SECRET=$(openssl rand -hex 24)\n" +
			"  spawner nats-config --name nats-1 --routes nats-1:6222,nats-2:6222,nats-3:6222 \\\n" +
			"    --nats-cert /etc/nats/cert.pem --nats-key /etc/nats/key.pem --nats-ca /etc/nats/ca.pem > nats.conf",
		Args: cobra.NoArgs,
	}
	var (
		server natsconf.Config
		secret string
		flags  = command.Flags()
	)
	flags.StringVar(&secret, "nats-secret", "", "the secret that the controllers get too")
	flags.StringVar(&server.Name, "name", "", "this server's lasting name, which each member of a cluster needs")
	flags.StringSliceVar(&server.Members, "routes", nil,
		"the host:port of every member of the cluster, this one included (default: no cluster)")
	flags.StringVar(&server.Listen, "nats-listen", "0.0.0.0:4222", "where it listens for controllers and agents")
	flags.StringVar(&server.ClusterListen, "cluster-listen", "0.0.0.0:6222", "where it listens for the other members")
	flags.StringVar(&server.StoreDir, "store-dir", "/var/lib/nats", "where it keeps its streams")
	flags.StringVar(&server.CertFile, "nats-cert", "", "where it finds its certificate, in PEM")
	flags.StringVar(&server.KeyFile, "nats-key", "", "where it finds that certificate's key")
	flags.StringVar(&server.CAFile, "nats-ca", "", "where it finds the authority that signed the members' certificates")
	flags.BoolVar(&server.Plaintext, "no-tls", false, "do without TLS, on a network that you trust")
	out := addOutput(command)
	command.RunE = func(*cobra.Command, []string) (err error) {
		if secret == "" {
			return errors.New("set SPAWNER_NATS_SECRET to a secret of your choice, such as what `openssl rand -hex 24` prints, " +
				"and give the controllers the same")
		}
		if server.Key, err = auth.KeyFromSecret(secret); err != nil {
			return fmt.Errorf("--nats-secret: %w", err)
		}
		if server.Name == "" && len(server.Members) == 0 {
			server.Name = "spawner"
		}
		text, err := server.Render()
		if err != nil {
			return err
		}
		return out.print(map[string]string{"config": text}, func(w io.Writer) { fmt.Fprint(w, text) })
	}
	return command
}
