package report

import (
	"fmt"
	"slices"
	"strings"
)

// The chart's layout, in pixels.
const (
	chartWidth  = 720
	barsLeft    = 150
	barsTop     = 44
	rowHeight   = 26
	barHeight   = 16
	targetWidth = 300 // Of a bar that is exactly at its target.
	widestBar   = 440
)

// Chart draws each figure that has a target as a share of it, with a whisker from its least round to its most.
func Chart(figures []Figure) string {
	figures = slices.DeleteFunc(slices.Clone(figures), func(f Figure) bool { return f.Limit == 0 })
	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	bottom := barsTop + rowHeight*len(figures)
	draw(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" role="img">`, chartWidth, bottom+10)
	draw(`<title>Each of Douki's figures beside its target</title>`)
	draw(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	draw(`<text x="%d" y="26" fill="#555">Ratio to the baseline; shorter is better</text>`, barsLeft)
	for i, f := range figures {
		width := func(ratio float64) float64 { return min(widestBar, targetWidth*ratio/f.Limit) }
		top, colour := barsTop+rowHeight*i, "#3b7dbf"
		if !f.holds() {
			colour = "#d9772b"
		}
		draw(`<text x="%d" y="%d" text-anchor="end">%s</text>`, barsLeft-8, top+barHeight-3, f.Name)
		draw(`<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>`, barsLeft, top, width(f.Ratios.Median()), barHeight, colour)
		draw(`<path d="M%.1f %dH%.1f" stroke="#222"/>`, barsLeft+width(slices.Min(f.Ratios)), top+barHeight/2, barsLeft+width(slices.Max(f.Ratios)))
		draw(`<text x="%d" y="%d">%s <tspan fill="#555">of %v</tspan></text>`, barsLeft+widestBar+10, top+barHeight-3, Number(f.Ratios.Median()), f.Limit)
	}
	draw(`<path d="M%d %dV%d" stroke="#222" stroke-dasharray="4 3"/>`, barsLeft+targetWidth, barsTop-12, bottom)
	draw(`<text x="%d" y="26" text-anchor="middle">target</text>`, barsLeft+targetWidth)
	draw(`</svg>`)
	return svg.String()
}
