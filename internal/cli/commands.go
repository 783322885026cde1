package cli

import (
	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/command/ab"
	"github.com/tare/tare/internal/command/bisect"
	"github.com/tare/tare/internal/command/cache"
	"github.com/tare/tare/internal/command/check"
	"github.com/tare/tare/internal/command/doctor"
	"github.com/tare/tare/internal/command/gc"
	"github.com/tare/tare/internal/command/history"
	"github.com/tare/tare/internal/command/load"
	"github.com/tare/tare/internal/command/lock"
	"github.com/tare/tare/internal/command/macro"
	"github.com/tare/tare/internal/command/report"
	"github.com/tare/tare/internal/command/run"
	"github.com/tare/tare/internal/command/stat"
	"github.com/tare/tare/internal/command/trace"
	"github.com/tare/tare/internal/command/vet"
	"github.com/tare/tare/internal/command/why"
)

// commands returns every command, in the order in which help lists them.
func commands() []command.Command {
	return []command.Command{
		ab.Command(),
		run.Command(),
		stat.Command(),
		why.Command(),
		trace.Command(),
		gc.Command(),
		vet.Command(),
		doctor.Command(),
		lock.Command(),
		load.Command(),
		macro.Command(),
		check.Command(),
		history.Command(),
		bisect.Command(),
		report.Command(),
		cache.Command(),
		completionCommand(),
		helpCommand(),
		versionCommand(),
	}
}
