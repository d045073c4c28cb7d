# WordGrinder, a word processor written mostly in Lua, converts a document through its formats.
packages=wordgrinder-ncurses

workload() {
    host wordgrinder --convert letter.html letter.wg
    host wordgrinder --convert letter.wg letter.odt
    for format in md tex tr; do
        host wordgrinder --convert letter.odt "letter.$format"
        cat "letter.$format"
    done
}
