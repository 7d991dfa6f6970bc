<!-- What stripping must leave in a build. The client uses no reflection, so the rest of it needs no entry. -->
<linker>
  <!-- Unity calls the components by name, and may first meet them in an asset bundle. -->
  <assembly fullname="Douki">
    <type fullname="Douki.DoukiClient" preserve="all" />
    <type fullname="Douki.DoukiEntity" preserve="all" />
    <type fullname="Douki.DoukiWorld" preserve="all" />
  </assembly>
</linker>
