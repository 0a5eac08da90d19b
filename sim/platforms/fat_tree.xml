<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 256 hosts of 32 cores on a two-level InfiniBand EDR fat tree.

     16 leaf switches hold 16 hosts each, and each has one link to each of 16 spines, so the tree has full bisection
     bandwidth. Links carry 100 Gb/s each way and take 250 ns, the switch included. Routes are static and chosen by
     destination, so flows can collide on a spine that adaptive routing would avoid.

     The figures are round numbers for hardware of this kind, not measurements of a machine. Ranks on one host talk
     through a 10 GB/s loopback. -->
<platform version="4.1">
  <cluster id="fat_tree" prefix="node" suffix="" radical="0-255" core="32" speed="20Gf"
           bw="100Gbps" lat="250ns" sharing_policy="SPLITDUPLEX"
           topology="FAT_TREE" topo_parameters="2;16,16;1,16;1,1"
           loopback_bw="10GBps" loopback_lat="100ns"/>
</platform>
