#compdef tare
# Completion of tare for zsh.
_tare() {
	local -a entries
	if ((CURRENT == 2)); then
		entries=({{range .}}
			'{{.Name}}:{{.Summary}}'{{end}}
		)
		_describe command entries
		return
	fi
	case "$words[2] $words[CURRENT-1] $words[CURRENT]" in
{{- range $command := .}}{{range .Flags}}{{if .Revision}}
	'{{$command.Name}} -{{.Name}} '*) compadd -- ${(f)"$(git for-each-ref --format='%(refname:short)' 2>/dev/null)"} ;;
{{- else if .Words}}
	'{{$command.Name}} -{{.Name}} '*) compadd -- {{.Words}} ;;
{{- end}}{{end}}{{if .Words}}
	'{{.Name}} '*) compadd -- {{.Words}} ;;
{{- else if .Flags}}
	'{{.Name}} '*' -'*)
		entries=({{range .Flags}}
			'-{{.Name}}:{{.Summary}}'{{end}}
		)
		_describe flag entries
		;;
{{- end}}{{end}}
	*) _files ;;
	esac
}
if [[ $funcstack[1] == _tare ]]; then
	_tare "$@"
else
	compdef _tare tare
fi
