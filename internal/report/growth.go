package report

import (
	"github.com/tare/tare/internal/compare"
	"github.com/tare/tare/internal/document"
)

// GrowthOptions say what to show of growth with input size.
type GrowthOptions struct{}

// growthBlocks says how costs grow with input size.
func growthBlocks(*compare.Report, GrowthOptions) []document.Block { return nil }

// growthJSON returns the value of the field "growth", or nil to leave it out.
func growthJSON(*compare.Report, GrowthOptions) any { return nil }
