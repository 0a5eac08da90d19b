# shellcheck shell=bash
# Completion for mpiverse and mpiverse-exec. It works with or without the bash-completion package.

# By command: its flags, and its operand. By command and flag: the number of values, and what they may be.
declare -gA _mpiverse_flags _mpiverse_operands _mpiverse_values
_mpiverse_commands=
# @TABLES@

# Sets `words` to those up to the cursor. Bash splits them at = and : too, which this undoes.
_mpiverse_join_words() {
    local rest=${COMP_LINE:0:COMP_POINT} word i
    for ((i = 0; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]-}
        if ((i == COMP_CWORD)) && [[ $rest ]]; then
            word=${rest#"${rest%%[![:space:]]*}"}
        fi
        if ((i > 0)) && [[ $rest == [![:space:]]* ]]; then
            words[-1]+=$word
        else
            words+=("$word")
        fi
        rest=${rest#*"$word"}
    done
}

# Completes $2 as $1 says: a word in capitals names a kind of file, and other words are the choices.
_mpiverse_offer() {
    local IFS=$' \t\n'
    case $1 in
    FILE) mapfile -t COMPREPLY < <(compgen -f -- "$2") ;;
    FOLDER) mapfile -t COMPREPLY < <(compgen -d -- "$2") ;;
    SCHEDULE) mapfile -t COMPREPLY < <(compgen -o plusdirs -f -X '!*.schedule' -- "$2") ;;
    COMMAND) mapfile -t COMPREPLY < <(compgen -c -- "$2") ;;
    PROGRAM) # PATH is searched last, since few of its programs use MPI
        mapfile -t COMPREPLY < <(compgen -f -- "$2")
        ((${#COMPREPLY[@]})) || mapfile -t COMPREPLY < <(compgen -c -- "$2")
        ;;
    *)
        mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
        return 0
        ;;
    esac
    compopt -o filenames 2>/dev/null || true
}

# Sets `count` and `kind` for the values of flag $2 of command $1.
_mpiverse_look_up() {
    local name=${2#-}
    local key="$1 ${name#-}"
    IFS=' ' read -r count kind <<<"${_mpiverse_values[$key]-0}"
}

_mpiverse() {
    local words=() command=mpiverse-exec first=1 count=0 kind='' flags_end='' operand word
    COMPREPLY=()
    _mpiverse_join_words
    local current=${words[-1]}
    if [[ ${words[0]} != *mpiverse-exec ]]; then
        if ((${#words[@]} == 2)); then
            [[ $current == -* ]] && kind='--help --version' || kind=$_mpiverse_commands
            _mpiverse_offer "$kind" "$current"
            return
        fi
        command=${words[1]} first=2
    fi
    [[ ${_mpiverse_flags[$command]+known} ]] || return 0

    operand=${_mpiverse_operands[$command]}
    for word in "${words[@]:first:${#words[@]}-first-1}"; do
        if ((count > 0)); then
            [[ $word == *=* ]] && count=0 || count=$((count - 1)) # NAME=VALUE stands for two
        elif [[ $word == -- ]]; then
            flags_end=yes
        elif [[ $word == -* && ! $flags_end ]]; then
            _mpiverse_look_up "$command" "$word"
        elif [[ $operand == PROGRAM ]]; then # the rest is the program's
            _mpiverse_offer FILE "${current##*[=:]}"
            return
        else
            [[ $operand == SCHEDULE ]] && flags_end=yes
            operand=
        fi
    done

    if ((count > 0)); then
        _mpiverse_offer "$kind" "$current"
    elif [[ $flags_end || ($current != -* && $operand) ]]; then
        _mpiverse_offer "$operand" "$current"
    elif [[ $current == *=* ]]; then
        _mpiverse_look_up "$command" "${current%%=*}"
        _mpiverse_offer "$kind" "${current#*=}"
    else # each flag takes one dash or two
        kind=" ${_mpiverse_flags[$command]} --help"
        case $current in
        --*) kind=${kind// --/ -} kind=${kind// -/ --} ;;
        -?*) kind=${kind// --/ -} ;;
        esac
        _mpiverse_offer "$kind" "$current"
    fi
}

complete -F _mpiverse mpiverse mpiverse-exec
