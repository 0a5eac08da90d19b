<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 512 hosts of 16 cores on an 8 x 8 x 8 torus in the manner of IBM's Blue Gene.

     Each host has a link of 2 GB/s each way to its six neighbours, and a hop takes 50 ns. Messages go dimension by
     dimension. Hosts are numbered along the first dimension; use a hostfile to place ranks in that order.

     The figures are round numbers for hardware of this kind, not measurements of a machine. Ranks on one host talk
     through a 10 GB/s loopback. -->
<platform version="4.1">
  <cluster id="torus" prefix="node" suffix="" radical="0-511" core="16" speed="12Gf"
           bw="2GBps" lat="50ns" sharing_policy="SPLITDUPLEX"
           topology="TORUS" topo_parameters="8,8,8"
           loopback_bw="10GBps" loopback_lat="100ns"/>
</platform>
