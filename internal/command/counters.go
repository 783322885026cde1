package command

// DeclareCounters adds -counters.
func (p *PlanFlags) DeclareCounters(flags *Flags) {
	flags.BoolVar(&p.Selection.Counters, "counters", false, "add rows for reads, writes, page faults, context switches and the processor's counters")
}
