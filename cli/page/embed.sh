#!/bin/sh
# Usage: embed.sh ROOT FILE...
#
# Prints the C source of sv_page_files. ROOT/cli/page/www/NAME is served as /NAME.
set -eu
root=$1
shift

content_type() {
    case $1 in
    *.html) echo 'text/html; charset=utf-8' ;;
    *.css) echo 'text/css; charset=utf-8' ;;
    *.js) echo 'text/javascript; charset=utf-8' ;;
    *.svg) echo 'image/svg+xml' ;;
    *) echo "embed.sh: no content type is known for $1" >&2 && return 1 ;;
    esac
}

echo '#include "cli/page/page.h"'
count=0
rows=
for file; do
    type=$(content_type "$file")
    bytes=$(od -An -v -tu1 "$root/$file")
    path=${file#cli/page/www}
    echo "static const unsigned char file${count}[] = {"
    echo "$bytes" | sed 's/  *\([0-9][0-9]*\)/\1,/g'
    echo '};'
    rows="$rows{\"${path%index.html}\", \"$type\", file$count, sizeof file$count},
"
    count=$((count + 1))
done
echo "const sv_page_file sv_page_files[] = {$rows};"
echo "const size_t sv_page_file_count = $count;"
