<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 64 instances in a cloud, with a fast adapter in the manner of Amazon's EFA.

     An instance has two processors of 48 cores, with a cache for every 8 and 8 channels of DDR4-3200 each. Its link
     carries 100 Gb/s each way, and a route takes 15 us.

     The figures are round numbers for hardware of this kind, not measurements of a machine. -->
<platform version="4.1">
  <cluster id="cloud" prefix="node" suffix="" radical="0-63" core="96" speed="20Gf"
           bw="100Gbps" lat="7.5us" sharing_policy="SPLITDUPLEX"
           loopback_bw="10GBps" loopback_lat="100ns">
    <prop id="sockets" value="2"/>
    <prop id="cores_per_cache" value="8"/>
    <prop id="memory_bandwidth" value="410GBps"/>
  </cluster>
</platform>
