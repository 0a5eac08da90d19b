<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 64 hosts on one 100 Gb/s Ethernet switch, with RDMA.

     A host has two processors of 32 cores, each with one cache and 8 channels of DDR4-3200. The two links of a route
     share 1 us for the adapters and 300 ns for the switch.

     The figures are round numbers for hardware of this kind, not measurements of a machine. -->
<platform version="4.1">
  <cluster id="roce" prefix="node" suffix="" radical="0-63" core="64" speed="20Gf"
           bw="100Gbps" lat="650ns" sharing_policy="SPLITDUPLEX"
           loopback_bw="10GBps" loopback_lat="100ns">
    <prop id="sockets" value="2"/>
    <prop id="cores_per_cache" value="32"/>
    <prop id="memory_bandwidth" value="410GBps"/>
  </cluster>
</platform>
