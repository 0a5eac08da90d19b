<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- One host with a processor of 16 cores, a cache for every 8, and two channels of DDR5-5200. Its link is not used.

     The figures are round numbers for hardware of this kind, not measurements of a machine. -->
<platform version="4.1">
  <cluster id="workstation" prefix="node" suffix="" radical="0-0" core="16" speed="30Gf"
           bw="1Gbps" lat="25us" sharing_policy="SPLITDUPLEX"
           loopback_bw="10GBps" loopback_lat="100ns">
    <prop id="sockets" value="1"/>
    <prop id="cores_per_cache" value="8"/>
    <prop id="memory_bandwidth" value="83GBps"/>
  </cluster>
</platform>
