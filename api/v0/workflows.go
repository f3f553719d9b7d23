package v0

import (
	"cmp"

	"spawner/domain"
)

// Workflows holds names only.
type Workflows struct {
	When   WorkflowTriggers `json:"when,omitzero"`
	Manual []string         `json:"manual,omitzero"`
}

// WorkflowTriggers names the workflows of a server's start and stop.
type WorkflowTriggers struct {
	Start []string `json:"start,omitzero"`
	Stop  []string `json:"stop,omitzero"`
}

var usualWorkflows = domain.Workflows{
	Start: []string{"internal/setup"}, Stop: []string{"internal/cleanup"}, Manual: []string{"default/backup", "default/copy-to-template"},
}

func workflowsOf(w domain.Workflows) Workflows {
	return Workflows{WorkflowTriggers{Start: neverNil(w.Start), Stop: neverNil(w.Stop)}, neverNil(w.Manual)}
}

func (in Workflows) applyTo(w *domain.Workflows) {
	setList(&w.Start, in.When.Start)
	setList(&w.Stop, in.When.Stop)
	setList(&w.Manual, in.Manual)
}

// WorkflowRun asks for a workflow to be run.
type WorkflowRun struct {
	Workflow string `json:"workflow_id"`
}

// Refusal is the answer to every such request.
func (in WorkflowRun) Refusal() error {
	return cmp.Or(Require("workflow_id", in.Workflow),
		invalid("Spawner stores the names of workflows but runs none, so %.80q was not run; "+
			"`spawner world backup` copies a persistent server's world", in.Workflow))
}
