# Just enough IMAP for one client and 30 messages. Prints its port, then the changes it is asked for.
use strict;
use IO::Socket::INET;

$| = 1;
my $server = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 1) or die $!;
print $server->sockport, "\n";
my $client = $server->accept;
print $client "* OK ready\r\n";
while (<$client>) {
    my ($tag, $command) = /^(\S+) (.*?)\r$/;
    my $reply = '';
    for ($command) {
        if (/^CAPABILITY/) { $reply = "* CAPABILITY IMAP4rev1\r\n" }
        elsif (/^STATUS/) { $reply = "* STATUS INBOX (MESSAGES 30 RECENT 0 UNSEEN 10 UIDNEXT 31)\r\n" }
        elsif (/^UID SEARCH.*UNSEEN/) { $reply = "* SEARCH @{[map { 3 * $_ } 1 .. 10]}\r\n" }
        elsif (/^UID SEARCH/) { $reply = "* SEARCH @{[1 .. 30]}\r\n" }
        elsif (/^UID FETCH (\d+) /) {
            my $field = 'Subject: ' . ($1 % 2 ? 'Invoice' : 'News') . " $1\r\n\r\n";
            $reply = "* $1 FETCH (UID $1 BODY[HEADER.FIELDS (SUBJECT)] {" . length($field) . "}\r\n$field)\r\n";
        }
        elsif (/^UID (COPY|STORE)/) { print "server: $command\n" }
    }
    print $client "$reply$tag OK done\r\n";
}
