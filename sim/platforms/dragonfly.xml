<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 256 hosts of 32 cores on a dragonfly in the manner of Cray's Aries.

     4 groups, each of 4 chassis with 4 routers, and 4 hosts to a router. Routers of a chassis are joined by one link,
     chassis of a group by three, and groups by four. A link carries 5 GB/s each way and takes 150 ns. Routing is
     minimal, with no detours around congestion.

     The figures are round numbers for hardware of this kind, not measurements of a machine. Ranks on one host talk
     through a 10 GB/s loopback. -->
<platform version="4.1">
  <cluster id="dragonfly" prefix="node" suffix="" radical="0-255" core="32" speed="20Gf"
           bw="5GBps" lat="150ns" sharing_policy="SPLITDUPLEX"
           topology="DRAGONFLY" topo_parameters="4,4;4,3;4,1;4"
           loopback_bw="10GBps" loopback_lat="100ns"/>
</platform>
