#!/bin/sh
# Fills a new folder with stand-ins for LLVM's tools, which add their names to FOLDER/log and then
# run the real ones.
set -eu
mkdir "$1"
for tool in opt llc ld.lld; do
  cat >"$1/$tool" <<'END'
#!/bin/sh
echo "${0##*/}" >>"${0%/*}/log"
exec "$(readlink "$0.real")" "$@"
END
  chmod +x "$1/$tool"
  ln -s "$(command -v "$tool")" "$1/$tool.real"
done
