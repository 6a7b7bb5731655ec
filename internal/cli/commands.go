package cli

import "github.com/spf13/cobra"

type commandGroup struct {
	title    string
	commands []*cobra.Command
}

func (a *app) commandGroups() []commandGroup {
	return []commandGroup{
		{"Setting up:", []*cobra.Command{a.initCommand(), a.doctorCommand(), a.markersCommand(), a.schemaCommand()}},

		{"Tests:", []*cobra.Command{
			a.localCommand(),
			a.listCommand(),
			a.checkCommand(),
			a.planCommand(),
			a.runCommand(),
			a.verdictCommand(),
			a.timingsCommand(),
		}},

		{"Accelerators:", []*cobra.Command{a.devicesCommand(), a.logprobsCommand()}},

		{"In GitHub Actions:", []*cobra.Command{
			a.actionCommand(),
			a.commentCommand(),
			a.watchCommand(),
		}},

		{"On call:", []*cobra.Command{
			a.statusCommand(),
			a.brokenCommand(),
			a.flakyCommand(),
			a.runnersCommand(),
			a.queueCommand(),
			a.coverageCommand(),
			a.reportCommand(),
			a.rerunCommand(),
			a.cancelCommand(),
			a.pauseCommand(),
			a.resumeCommand(),
		}},
	}
}
