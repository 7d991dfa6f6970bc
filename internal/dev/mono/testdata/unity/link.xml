<!-- What Unity keeps by itself: the scripts of a build's scenes. -->
<linker>
  <assembly fullname="program">
    <type fullname="Hat" preserve="all" />
  </assembly>
</linker>
