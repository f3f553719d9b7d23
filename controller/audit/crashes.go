package audit

import (
	"fmt"

	"spawner/domain"
)

func (*narrator) ofCrashes(e decodedEvent) string {
	switch f := e.fact.(type) {
	case *domain.GroupCrashesChanged:
		streak := f.Streak
		if streak.Rounds == 0 {
			return fmt.Sprintf("the run of crashes in group %s was over", f.Group)
		}
		return fmt.Sprintf("group %s lost a ready server of revision %d of %s", f.Group, streak.Last.Revision, streak.Last.Variant) +
			when(streak.RestUntil > e.Time, ", and not its first, so its successor had to wait "+span(e.Time, streak.RestUntil))
	case *domain.GroupContentProven:
		return fmt.Sprintf("the content of variant %s was ready in %s for the first time", f.Variant, f.Group)
	case *domain.GroupCommandsRecovered:
		return fmt.Sprintf("hosts could %s servers of group %s again", f.Operation, f.Group)
	}
	return ""
}
