package agent

import (
	"errors"
	"slices"
	"strings"
	"syscall"

	"spawner/domain"
	"spawner/internal/layers"
	"spawner/internal/plaintext"
)

// hostErrors come from a machine that is short of something, whatever the variant.
var hostErrors = []error{
	ErrHostFault, layers.ErrDownload, syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, syscall.EIO,
	syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.EAGAIN,
}

func startFailure(err error, secrets mask) domain.Failure {
	failure := domain.Failure{
		Reason: domain.CreateFailed,
		Detail: plaintext.Head(plaintext.OneLine(secrets.scrub(err.Error())), domain.FailureDetailLimit),
	}
	if slices.ContainsFunc(hostErrors, func(target error) bool { return errors.Is(err, target) }) {
		failure.Reason = domain.HostFault
	} else if refusal, refused := errors.AsType[worldRefusedError](err); refused {
		failure.Reason = refusal.reason
	}
	return failure
}

// endFailure explains a server that ended by itself.
func endFailure(status Status, secrets mask, diskFull bool) domain.Failure {
	switch {
	case status.Phase != Exited:
		return domain.Failure{
			Reason: domain.HostFault,
			Detail: "the server is gone: it was removed by hand, or its start was interrupted",
		}
	case status.ranOutOfMemory():
		return describeEnd(domain.OutOfMemory, "the server ran out of memory and ", status, secrets)
	case diskFull:
		return describeEnd(domain.HostFault, "the host's disk is full, and the server ", status, secrets)
	default:
		return describeEnd(domain.ServerExited, "the server ", status, secrets)
	}
}

func haltFailure(status Status, secrets mask) domain.Failure {
	if status.Phase != Exited {
		return domain.Failure{Reason: domain.ServerExited, Detail: "the server was halted before it ran"}
	}
	return describeEnd(domain.ServerExited, "the server was halted and ", status, secrets)
}

// describeEnd builds a failure from an opening phrase, how the server ended, and its last output.
func describeEnd(reason domain.FailureReason, opening string, status Status, secrets mask) domain.Failure {
	output := secrets.scrub(string(status.Output))
	if len(status.Output) >= OutputLimit {
		// The runtime's cut may have left the end of a secret, which no longer matches.
		output = output[min(len(output), secrets.longest()):]
	}
	detail := opening + status.Ending + "\n"
	detail += strings.TrimSpace(plaintext.Tail(output, domain.FailureDetailLimit-len(detail)))
	return domain.Failure{Reason: reason, Detail: strings.TrimSpace(detail)}
}
