// Spawner runs Minecraft server networks.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"spawner/cmd/spawner/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for an orderly end, and a second one does not wait for it.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
