package cli

// commands returns every command, in the order in which help lists them.
func commands() []command {
	return []command{
		abCommand(),
		runCommand(),
		statCommand(),
		whyCommand(),
		traceCommand(),
		gcCommand(),
		vetCommand(),
		doctorCommand(),
		lockCommand(),
		loadCommand(),
		macroCommand(),
		checkCommand(),
		historyCommand(),
		bisectCommand(),
		reportCommand(),
		cacheCommand(),
		completionCommand(),
		helpCommand(),
		versionCommand(),
	}
}
