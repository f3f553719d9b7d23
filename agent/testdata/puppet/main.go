// Puppet is a server for tests. It answers status pings, and does what the file
// "do" in its directory says.
package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"spawner/agent/mcping"
)

var counted int

func main() {
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	if dir := os.Getenv("PUPPET_DIR"); dir != "" {
		check(os.Chdir(dir))
	}
	listener, err := net.Listen("tcp", os.Getenv("PUPPET_HOST")+":"+os.Getenv("SPAWNER_PORT"))
	check(err)
	go mcping.Serve(context.Background(), listener, func() mcping.Status {
		motd, _ := os.ReadFile("motd")
		return mcping.Status{Players: mcping.Players{Online: 7}, MOTD: mcping.MOTD(motd)}
	})
	if os.Getenv("PUPPET_DEAF") == "" {
		go readConsole()
	}
	check(os.MkdirAll("world/region", 0o755))
	if os.Getenv("PUPPET_AUTOSAVE") != "" {
		go keepSaving()
	}
	if os.Getenv("PUPPET_DATABASE") != "" {
		go keepCommitting()
	}
	note("environment", strings.Join(os.Environ(), "\n"))
	note("launches", "launched")

	for {
		select {
		case <-terminated:
			end("terminated")
		case <-time.After(10 * time.Millisecond):
			if action, _ := os.ReadFile("do"); len(action) > 0 {
				check(os.Remove("do"))
				do(string(action))
			}
		}
	}
}

func readConsole() {
	for console := bufio.NewScanner(os.Stdin); console.Scan(); {
		fmt.Println("heard", console.Text())
		if console.Text() == "stop" {
			takeTimeToSave()
			end("saved the world")
		}
		if os.Getenv("PUPPET_AUTOSAVE") != "" {
			obeySaving(console.Text())
		}
	}
	panic("the console ended")
}

// end leaves its last line unfinished.
func end(lastWords string) {
	if os.Getenv("PUPPET_STUBBORN") == "" {
		fmt.Print(lastWords)
		os.Exit(0)
	}
}

func do(action string) {
	switch action {
	case "crash":
		fmt.Println(strings.Repeat("earlier line\n", 1000))
		fmt.Printf("\x1b[31mtoken %s\x1b[0m\x00\xff was refused\n", os.Getenv("SPAWNER_TOKEN"))
		os.Exit(3)
	case "finish":
		fmt.Println("[12:00:00 INFO]: Arena castle has started")
		os.Exit(0)
	case "count":
		for range 20_000 {
			counted++
			fmt.Printf("[Server thread/INFO]: this is line %d\n", counted)
		}
		note("counts", "counted")
	case "babble":
		fmt.Fprintf(os.Stderr, "\x1b[2J\x1b[31mtoken %s\x1b[0m\x00\xff\r\n\n%s\n<b>done</b>\n",
			os.Getenv("SPAWNER_TOKEN"), strings.Repeat("x", 100_000))
	case "call":
		for url := range strings.SplitSeq(os.Getenv("SPAWNER_URL"), ",") {
			note("calls", call(url))
		}
	case "eat":
		var eaten [][]byte
		for range 256 {
			eaten = append(eaten, bytes.Repeat([]byte{1}, 1<<20))
		}
		fmt.Println("ate", len(eaten))
	}
}

func call(url string) string {
	defer http.DefaultClient.CloseIdleConnections()
	reply, err := http.Get(url)
	if err != nil {
		return err.Error()
	}
	reply.Body.Close()
	return reply.Status
}

func note(name, line string) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	check(err)
	_, err = fmt.Fprintln(file, line)
	check(err)
	check(file.Close())
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
