package agent

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAScriptIsWatchedUntilNoShellIsLeft(t *testing.T) {
	for _, c := range []struct {
		commands []string // the leader first
		watched  bool
	}{
		{[]string{"/bin/bash ./start.sh"}, true},
		{[]string{"/usr/bin/env bash ./start.sh"}, true},
		{[]string{"/bin/busybox sh ./start.sh"}, true},
		{[]string{"mksh ./start.sh"}, true},
		{[]string{""}, true},
		{[]string{"su minecraft -c ./loop.sh", "sh ./loop.sh"}, true},
		{[]string{"./bedrock_server"}, false},
		{[]string{"java -jar server.jar", "git fetch"}, false},
	} {
		var children []Child
		for n, command := range c.commands {
			children = append(children, Child{PID: n + 1, Command: command, Leader: n == 0})
		}
		w := scriptWatch{On: true}
		w.note(children, func() bool { return false })
		assert.Equal(t, c.watched, w.On, "%q", c.commands)
	}

	betweenRuns := scriptWatch{On: true, Runs: []scriptRun{{PID: 2, Served: true}}}
	betweenRuns.note([]Child{{PID: 1, Command: "python3 loop.py", Leader: true}}, func() bool { return false })
	assert.True(t, betweenRuns.On)
}
