# haserl: a CGI page with Lua in it, a precompiled one, and pages that fail.
packages="haserl lua5.2"

page() { cat >"$1" && chmod +x "$1"; }

workload() {
    local source body='name=Ada+%26+Bob&size%5B%5D=3&size%5B%5D=40&order.item=tea'
    printf %s "$body" | REQUEST_METHOD=POST CONTENT_LENGTH=${#body} \
        CONTENT_TYPE=application/x-www-form-urlencoded host ./page.cgi
    {
        echo '#!/usr/bin/haserl --shell=luac'
        echo 'print(FORM.q:reverse(), 2^53, #ENV.QUERY_STRING)' | luac5.2 -s -o - -
    } | page compiled.cgi
    REQUEST_METHOD=GET QUERY_STRING=q=stressed host ./compiled.cgi
    for source in 'if then' 'local t = {} print(t.a.b)'; do
        printf '%s\n' '#!/usr/bin/haserl --shell=lua' "<% $source %>" | page faulty.cgi
        host ./faulty.cgi 2>&1 || echo "status $?"
    done
}
