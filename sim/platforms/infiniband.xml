<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 256 hosts on InfiniBand HDR, as in many a university's cluster.

     A host has two processors of 64 cores, with a cache for every 8 and 8 channels of DDR4-3200 each. Its link carries
     200 Gb/s each way. One switch that does not block stands for the fat tree. The two links of a route share 600 ns
     for the adapters and 130 ns for the switch.

     The figures are round numbers for hardware of this kind, not measurements of a machine. -->
<platform version="4.1">
  <cluster id="infiniband" prefix="node" suffix="" radical="0-255" core="128" speed="20Gf"
           bw="200Gbps" lat="365ns" sharing_policy="SPLITDUPLEX"
           loopback_bw="10GBps" loopback_lat="100ns">
    <prop id="sockets" value="2"/>
    <prop id="cores_per_cache" value="8"/>
    <prop id="memory_bandwidth" value="410GBps"/>
  </cluster>
</platform>
