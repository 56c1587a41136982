#!/usr/bin/env bash
# Draws docs/watch.svg: runs `komrad watch` in tmux on a made-up project, and turns the screen into SVG.
# Usage: docs/picture.sh [KOMRAD]. It needs git, tmux and awk.
set -euo pipefail
export LC_ALL=C.UTF-8
docs=$(cd "$(dirname "$0")" && pwd)
komrad=$(realpath "${1:-$docs/../target/release/komrad}")
columns=100 rows=35

HOME=$(cd "$(mktemp -d)" && pwd -P)
unset TMUX NO_COLOR XDG_STATE_HOME XDG_CONFIG_HOME CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME "${!GIT_@}"
export HOME TMUX_TMPDIR=$HOME GIT_CONFIG_NOSYSTEM=1 SHELL=/bin/sh
clear_away() {
    for socket in "$HOME"/tmux-*/*; do
        tmux -S "$socket" kill-server 2> /dev/null || true
    done
    sleep 1
    rm -rf "$HOME"
}
trap clear_away EXIT
git config --global user.name Example
git config --global user.email example@example.com

# change DIRECTORY FILE TEXT [SUBJECT]: with a subject, it is committed.
change() {
    mkdir -p "$(dirname "$1/$2")"
    echo "$3" > "$1/$2"
    if [[ -n ${4:-} ]]; then
        git -C "$1" add -A
        git -C "$1" commit -qm "$4"
    fi
}

mkdir -p "$HOME/code" "$HOME/.config/komrad"
cd "$HOME/code"
git init -qb main shop
change shop .gitignore node_modules
change shop src/cart.js 'total = sum' 'Start the shop'
for branch in fix-login new-checkout round-prices update-docs; do
    git -C shop worktree add -q "../$branch"
    mkdir "$branch/node_modules"
    head -c "$((${#branch} * 900))000" /dev/urandom > "$branch/node_modules/packages"
done
change fix-login src/login.js 'trim(email)' 'Trim the address before signing in'
change update-docs README.md '# Shop' 'Say what the shop is'
change new-checkout src/pay.js 'pay()' 'Take payment on one page'
change new-checkout src/cart.js 'total = sum + shipping' 'Add shipping to the total'
change round-prices src/cart.js 'total = round(sum)' 'Round the total to whole cents'
change round-prices src/cart.test.js 'total is 10.00'
for branch in fix-login update-docs; do
    git -C shop merge -q --squash "$branch" > /dev/null 2>&1
    git -C shop commit -qm "Merge $branch"
done

# A stand-in agent, which only shows a screen that a real one showed.
cp "$docs/../fixtures/panes/waiting-claude-2.1.txt" "$HOME/question"
echo "workflows.default.command = 'cat ~/question; cat'" > "$HOME/.config/komrad/config.toml"
cd shop
"$komrad" start round-prices --name claude --json > /dev/null

screen() { tmux -u -f /dev/null -L picture "$@"; }
screen new-session -d -x $columns -y $rows "$komrad" watch
for _ in {1..120}; do
    sleep 0.5
    screen send-keys g
    text=$(screen capture-pane -p)
    [[ $text == *'waiting for you'*CONFLICTS*Conflicts:* && $(head -n 9 <<< "$text") != *'?'* ]] && break
done
[[ $text == *Conflicts:* ]] || { echo "$text" >&2; exit 1; }

# In bytes, so that every awk counts alike. A byte that continues a character takes no column.
screen capture-pane -p -e -N | LC_ALL=C awk -v columns=$columns -v rows=$rows '
    function width(text) { gsub(/[\200-\277]/, "", text); return length(text) }
    function escaped(text) { gsub(/&/, "\\&amp;", text); gsub(/</, "\\&lt;", text); return text }
    function restyle(codes,    code, count, i) {
        count = split(codes == "" ? "0" : codes, code, ";")
        for (i = 1; i <= count; i++) {
            if (code[i] == 38) { colour = palette[code[i + 2]]; i += 2 }
            else if (code[i] >= 31 && code[i] <= 33) colour = palette[code[i] - 30]
            else if (code[i] == 39) colour = ink
            else if (code[i] == 0) { colour = ink; bold = dim = reversed = 0 }
            else if (code[i] == 1) bold = 1
            else if (code[i] == 2) dim = 1
            else if (code[i] == 7) reversed = 1
        }
    }
    # Each word is placed by itself, so that the columns line up in any font.
    function draw(text,    word) {
        if (reversed && text != "")
            printf "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"19\" fill=\"#39424e\"/>\n", 16 + 9 * column, 19 * NR - 6, 9 * width(text)
        while (match(text, /[^ ]+/)) {
            word = substr(text, RSTART, RLENGTH)
            column += RSTART - 1
            text = substr(text, RSTART + RLENGTH)
            printf "<text x=\"%d\" y=\"%d\" textLength=\"%d\" fill=\"%s\"%s%s>%s</text>\n", 16 + 9 * column, 19 * NR + 9,
                9 * width(word), colour, bold ? " font-weight=\"bold\"" : "", dim ? " opacity=\".6\"" : "", escaped(word)
            column += width(word)
        }
        column += length(text)
    }
    BEGIN {
        colour = ink = "#dde3ea"; palette[1] = "#ff8078"; palette[2] = "#6fd087"; palette[3] = "#e8c15a"
        printf "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" font-size=\"15\"", 9 * columns + 32, 19 * rows + 26
        print " font-family=\"Menlo, Consolas, DejaVu Sans Mono, monospace\">"
        print "<rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"#161b22\"/>"
    }
    {
        column = 0
        count = split($0, piece, "\033")
        draw(piece[1])
        for (n = 2; n <= count; n++) {
            stop = index(piece[n], "m")
            restyle(substr(piece[n], 2, stop - 2))
            draw(substr(piece[n], stop + 1))
        }
    }
    END { print "</svg>" }' > "$docs/watch.svg"
