package cli

import (
	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/workspace"
)

type commandGroup struct {
	title    string
	commands []*cobra.Command
}

func commandGroups(w *workspace.Workspace) []commandGroup {
	return []commandGroup{
		{"Setting up:", []*cobra.Command{
			newInitCommand(w),
			newDoctorCommand(w),
			newMarkersCommand(w),
			newSchemaCommand(w),
		}},

		{"Tests:", []*cobra.Command{
			newLocalCommand(w),
			newListCommand(w),
			newCheckCommand(w),
			newPlanCommand(w),
			newRunCommand(w),
			newVerdictCommand(w),
			newTimingsCommand(w),
		}},

		{"Accelerators:", []*cobra.Command{newDevicesCommand(w), newLogprobsCommand(w)}},

		{"In GitHub Actions:", []*cobra.Command{
			newActionCommand(w),
			newCommentCommand(w),
			newWatchCommand(w),
		}},

		{"On call:", []*cobra.Command{
			newStatusCommand(w),
			newBrokenCommand(w),
			newFlakyCommand(w),
			newRunnersCommand(w),
			newQueueCommand(w),
			newCoverageCommand(w),
			newReportCommand(w),
			newRerunCommand(w),
			newCancelCommand(w),
			newPauseCommand(w),
			newResumeCommand(w),
		}},
	}
}
