package document

import "html"

// HTML renders d as one page that needs no network.
func HTML(d *Document) []byte {
	return []byte("<!doctype html>\n<meta charset=utf-8>\n<title>" + html.EscapeString(d.Title) + "</title>\n<pre>" +
		html.EscapeString(string(Text(d, false))) + "</pre>\n")
}
