# SPDX-License-Identifier: GPL-3.0-or-later
# Drives headless Firefox through Marionette, on a port of the loopback interface that it picks.
package require json
package require json::write

namespace eval firefox {
    variable channel
    variable process
    variable last_id 0

    proc start {} {
        set profile [file normalize firefox-profile]
        file delete -force $profile
        file mkdir $profile
        write-file $profile/user.js [join [lmap {name value} {
            marionette.port 0 network.dns.disabled true network.proxy.type 0 network.trr.mode 5
            network.captive-portal-service.enabled false network.connectivity-service.enabled false
        } {format {user_pref("%s", %s);} $name $value}] \n]
        variable process [exec env HOME=$profile timeout 3000 firefox-esr --headless --marionette \
            --no-remote --profile $profile about:blank >&$profile/log &]
        set port_file $profile/MarionetteActivePort
        for {set tries 0} {![file exists $port_file] || [file size $port_file] == 0} {incr tries} {
            if {$tries == 1200} {
                error "Firefox did not start: [read-file $profile/log]"
            }
            after 100
        }
        variable channel [socket 127.0.0.1 [string trim [read-file $port_file]]]
        fconfigure $channel -translation binary -buffering none
        next-message
        call WebDriver:NewSession
        call WebDriver:SetTimeouts {{"script": 300000}}
    }

    proc stop {} {
        variable channel
        variable process
        if {[catch {call Marionette:Quit}]} {
            catch {exec kill $process}
        }
        catch {close $channel}
    }

    # Each has its length and a colon before it.
    proc next-message {} {
        variable channel
        set length ""
        while {[set byte [read $channel 1]] ne ":"} {
            if {[eof $channel]} {
                error "Firefox has ended"
            }
            append length $byte
        }
        json::json2dict [encoding convertfrom utf-8 [read $channel $length]]
    }

    proc call {command {parameters {{}}}} {
        variable channel
        variable last_id
        set bytes [encoding convertto utf-8 "\[0, [incr last_id], \"$command\", $parameters\]"]
        puts -nonewline $channel [string length $bytes]:$bytes
        lassign [next-message] - - failure result
        if {$failure ne "null"} {
            error "$command: $failure"
        }
        return $result
    }

    proc value {expression} {
        set script [json::write string "return ($expression) ?? '';"]
        dict get [call WebDriver:ExecuteScript "{\"script\": $script, \"args\": \[\]}"] value
    }

    proc visit {file {view ""}} {
        foreach url [list about:blank file://[file normalize $file]#$view] {
            call WebDriver:Navigate "{\"url\": [json::write string $url]}"
        }
    }
}
