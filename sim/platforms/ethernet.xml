<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 16 hosts of 8 cores on one 10 Gb/s Ethernet switch.

     Each host's link is full duplex. The 10 us of a link include the TCP stack at its end, so a message takes 20 us
     before the network model's factor. The switch does not block.

     The figures are round numbers for hardware of this kind, not measurements of a machine. Ranks on one host talk
     through a 10 GB/s loopback. -->
<platform version="4.1">
  <cluster id="ethernet" prefix="node" suffix="" radical="0-15" core="8" speed="10Gf"
           bw="10Gbps" lat="10us" sharing_policy="SPLITDUPLEX"
           loopback_bw="10GBps" loopback_lat="100ns"/>
</platform>
