# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2207
# bash completion for perfgate. What is not one of its options is left to perf's own completion.

# Takes the gate options from --help, as --name or --name=VALUE, so that no list here can go stale.
_perfgate_options() {
	"$1" "$2" --help 2>/dev/null | sed -n 's/^  \(--[^ []*\).*/\1/p'
}

_perfgate_value() {
	case $1 in
	FILE) _filedir ;;
	*'|'*) COMPREPLY=($(compgen -W "${1//|/ }" -- "$cur")) ;;
	esac
}

# Completes the line as if the given words stood in place of all before words[first].
_perfgate_hand_over() {
	local first=$1 rest=${COMP_LINE#"${COMP_LINE%%[![:space:]]*}"} taken='' i
	shift
	for ((i = 0; i < first; i++)); do
		taken+=${words[i]}
		rest=${rest#"${words[i]}"}
		rest=${rest#"${rest%%[![:space:]]*}"}
	done
	# bash splits at = and :, so it has more words than we do.
	for ((i = 0; i < COMP_CWORD && ${#taken} > 0; i++)); do
		taken=${taken#"${COMP_WORDS[i]}"}
	done
	local line="${*:+$* }$rest"
	COMP_POINT=$((COMP_POINT + ${#line} - ${#COMP_LINE}))
	COMP_LINE=$line
	COMP_WORDS=("$@" "${COMP_WORDS[@]:i}")
	COMP_CWORD=$((COMP_CWORD - i + $#))
	_command_offset 0
}

_perfgate_report() {
	[[ $cur != --*=* ]] || prev=${cur%%=*} cur=${cur#*=}
	case $prev in
	-i | --input | -o | --output) _filedir ;;
	--format) _perfgate_value 'text|json|html|folded|firefox|pprof|perf|github-benchmark|bencher|bencher-v0' ;;
	--region | --event | -e | --top | --slowest | --slower-than | --call) ;;
	*) COMPREPLY=($(compgen -f -W '--input --output --region --lines --per-thread --slowest --slower-than --call --format --event --top --no-inline --force' -- "$cur")) ;;
	esac
}

_perfgate_top() {
	[[ $cur != --*=* ]] || prev=${cur%%=*} cur=${cur#*=}
	case $prev in
	-p | --pid) _pids ;;
	--sort) _perfgate_value 'name|calls|p50|p99|cpu|waiting|suspended' ;;
	--backend) _perfgate_value 'auto|module|userspace' ;;
	-I | --interval | -n | --count | --function | --usdt) ;;
	*) COMPREPLY=($(compgen -c -f -W "$(_perfgate_options "${words[0]/#\~/$HOME}" top | cut -d= -f1)" -- "$cur")) ;;
	esac
}

_perfgate_diff() {
	[[ $cur != --*=* ]] || prev=${cur%%=*} cur=${cur#*=}
	case $prev$cur in
	--format*) _perfgate_value 'text|json|markdown|html' ;;
	--fail-above* | --metric* | --region* | --allow* | --max-time* | --event*) ;;
	"$prev"-*) COMPREPLY=($(compgen -W "--fail-above --metric --region --allow --format --output $1" -- "$cur")) ;;
	*) _filedir ;;
	esac
}

_perfgate() {
	local cur prev words cword options value first=2
	_init_completion -n =: || return

	if ((cword == 1)); then
		COMPREPLY=($(compgen -W 'record stat top report diff compare run perf list status doctor --help --version' -- "$cur"))
		return
	fi
	case ${words[1]} in
	status) COMPREPLY=($(compgen -W --json -- "$cur")) ;;&
	doctor) COMPREPLY=($(compgen -W '--hardware --json' -- "$cur")) ;;&
	top) _perfgate_top ;;&
	report) _perfgate_report ;;&
	diff) _perfgate_diff --force ;;&
	compare) _perfgate_diff '--max-time --keep --event --from-main --function --usdt --markers --scope --backend' ;;&
	list) [[ $prev == -p ]] && _pids || COMPREPLY=($(compgen -c -f -W -p -- "$cur")) ;;&
	perf) _perfgate_hand_over 2 perf ;;&
	record | stat | run) ;;
	*) return ;;
	esac

	options=$'\n'$(_perfgate_options "${words[0]/#\~/$HOME}" "${words[1]}")$'\n'
	for (( ; first < cword; first++)); do
		if [[ $options == *$'\n'"${words[first]}="* ]]; then
			((first++))
		elif [[ $options != *$'\n'"${words[first]%%=*}"[=$'\n']* ]]; then
			break
		fi
	done

	# Ours may stand among perf's, but not among another profiler's.
	local ours=()
	if [[ ${words[1]} == run ]] && ((first < cword)) || [[ " ${words[*]:2:cword-2} " == *' -- '* ]]; then
		options=
	fi
	[[ $cur != --*=* || $options != *$'\n'"${cur%%=*}="* ]] || prev=${cur%%=*} cur=${cur#*=}
	if [[ $options == *$'\n'"$prev="* ]]; then
		value=${options#*$'\n'"$prev="}
		_perfgate_value "${value%%$'\n'*}"
		return
	fi
	if [[ $cur == -* ]]; then
		ours=($(compgen -W "$(cut -d= -f1 <<<"$options")" -- "$cur"))
	fi
	if [[ ${words[1]} != run ]]; then
		_perfgate_hand_over "$first" perf "${words[1]}"
	elif [[ $first != "$cword" || $cur != -* ]]; then
		[[ ${words[first]} != -- ]] || ((first++))
		_perfgate_hand_over "$first"
	fi
	COMPREPLY+=("${ours[@]}")
}

complete -F _perfgate perfgate
