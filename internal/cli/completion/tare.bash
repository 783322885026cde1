# Completion of tare for bash.
_tare() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} words= word
	if ((COMP_CWORD == 1)); then
		words='{{range .}}{{.Name}} {{end}}'
	else
		case "${COMP_WORDS[1]} $previous $current" in
{{- range $command := .}}{{range .Flags}}{{if .Revision}}
		'{{$command.Name}} -{{.Name}} '*) words=$(git for-each-ref --format='%(refname:short)' 2>/dev/null) ;;
{{- else if .Words}}
		'{{$command.Name}} -{{.Name}} '*) words='{{.Words}}' ;;
{{- end}}{{end}}{{if .Words}}
		'{{.Name}} '*) words='{{.Words}}' ;;
{{- else if .Flags}}
		'{{.Name}} '*' -'*) words='{{range .Flags}}-{{.Name}} {{end}}' ;;
{{- end}}{{end}}
		esac
	fi
	# Not compgen -W, which would expand a branch named like a command.
	COMPREPLY=()
	for word in $words; do
		[[ $word == "$current"* ]] && COMPREPLY+=("$(printf %q "$word")")
	done
	return 0
}
complete -o default -F _tare tare
