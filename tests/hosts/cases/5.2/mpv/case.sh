# mpv plays a generated tone to no device. A script follows it through hooks, events, timers and
# properties, while mpv's own scripts run in states and threads of their own.
packages=mpv

workload() {
    host mpv --no-config --vo=null --ao=null --ao-null-untimed --ytdl=no --idle=yes --pause \
        --msg-level=all=warn --script=follow.lua --script-opts=follow-rounds=300
}
