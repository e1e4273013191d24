# Turns the output of `fpcc help COMMAND` into a man page. Takes the variables name, summary and version.

# Text that roff prints as it is, with `quoted` words in bold.
function roff(text,    result, at, character, bold) {
    for (at = 1; at <= length(text); at++) {
        character = substr(text, at, 1)
        if (character == "`")
            result = result ((bold = !bold) ? "\\fB" : "\\fR")
        else
            result = result ((character in ESCAPES) ? ESCAPES[character] : character)
    }
    return "\\&" result (bold ? "\\fR" : "")
}

function unindented(text) {
    sub(/^ +/, "", text)
    return text
}

function enter(title) {
    if (section != title)
        print ".SH " title
    section = title
    after_gap = 0
}

function literal(text) {
    print ".IP\n.EX\n" roff(text) "\n.EE"
}

BEGIN {
    ESCAPES["\\"] = "\\e"
    ESCAPES["-"] = "\\-"
    ESCAPES["'"] = "\\(aq"
    ESCAPES["~"] = "\\(ti"
    print ".TH FPCC\\-" toupper(name) " 1 \"\" \"" version "\" \"fpcc manual\""
    enter("NAME")
    print "fpcc\\-" name " \\- " tolower(substr(summary, 1, 1)) substr(summary, 2)
    enter("SYNOPSIS")
}

section == "SYNOPSIS" && /^$/ { enter("DESCRIPTION"); next }
section == "SYNOPSIS" { sub(/^Usage:/, ""); print roff("`" unindented($0) "`") "\n.br"; next }
/^$/ { after_gap = 1; next }
/^Options:$/ { enter("OPTIONS"); next }
/^Examples?:$/ { enter("EXAMPLE"); next }
section == "EXAMPLE" { literal(unindented($0)); next }

# An option or another term, then its meaning after two or more spaces or on the lines below.
/^  [^ ]/ || /^      --/ {
    entry = unindented($0)
    if (entry ~ /^-/)
        enter("OPTIONS")
    if (match(entry, /  +/))
        print ".TP\n" roff("`" substr(entry, 1, RSTART - 1) "`") "\n" roff(substr(entry, RSTART + RLENGTH))
    else if (entry ~ /^-/)
        print ".TP\n" roff("`" entry "`")
    else
        literal(entry)
    after_gap = 1
    next
}
/^ / { print roff(unindented($0)); next }

{
    if (after_gap)
        print ".PP"
    after_gap = 0
    print roff($0)
}

END {
    enter("SEE ALSO")
    print ".BR fpcc (1),\n.BR fpcc.ini (5)"
}
